# Runs every test_*.sh, and reports in TAP.
. ./leap.sh

status=0 count=0
expect() {
  count=$((count + 1))
  if is_leap "${1%% *}"; then got=leap; else got=common; fi
  if [ "$got" = "${1##* }" ]; then
    echo "ok $count - $1"
  else
    echo "not ok $count - $1"
    status=1
  fi
}

echo "TAP version 13"
for file in ./test_*.sh; do
  . "$file"
done
echo "1..$count"
exit $status

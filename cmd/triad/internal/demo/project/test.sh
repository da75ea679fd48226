. ./leap.sh

status=0 count=0
expect() {
  count=$((count + 1))
  if is_leap "$1"; then got=leap; else got=common; fi
  if [ "$got" = "$2" ]; then
    echo "ok $count - $1 is $2"
  else
    echo "not ok $count - $1 is $2"
    status=1
  fi
}

echo "TAP version 13"
echo 1..4
expect 2023 common
expect 2024 leap
expect 1900 common
expect 2000 leap
exit $status

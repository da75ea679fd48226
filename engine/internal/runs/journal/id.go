package journal

import "strings"

// A run id is "r" and the millisecond of its start, or the next free one, in nine digits of base 32
// without the letters that look like others.
const (
	idDigits = "0123456789abcdefghjkmnpqrstvwxyz"
	idLength = 10
)

func formatID(number int64) string {
	id := [idLength]byte{'r'}
	for i := idLength - 1; i > 0; i-- {
		id[i] = idDigits[number&31]
		number >>= 5
	}
	return string(id[:])
}

func parseID(id string) (number int64, ok bool) {
	if len(id) != idLength || id[0] != 'r' {
		return 0, false
	}
	for i := 1; i < idLength; i++ {
		digit := strings.IndexByte(idDigits, id[i])
		if digit < 0 {
			return 0, false
		}
		number = number<<5 | int64(digit)
	}
	return number, true
}

// cleanID forgives the case and the stray spaces of an id that someone typed.
func cleanID(id string) string { return strings.ToLower(strings.TrimSpace(id)) }

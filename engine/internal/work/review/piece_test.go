package review

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestSegmentsHoldAllOfTheWorkOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(22, 1))
	bits := []string{"word ", "\n", "\n\n# head\n", "汉字。", "}\n", strings.Repeat("x", 300)}
	for range 200 {
		var work []Piece
		var whole, joined strings.Builder
		for _, file := range []string{"a", "b", "c"} {
			piece := Piece{File: file}
			for range 1 + random.IntN(100) {
				piece.Text += bits[random.IntN(len(bits))]
			}
			work = append(work, piece)
			whole.WriteString(piece.Text)
		}
		limit, lines := 100+random.IntN(2000), map[string]int{}
		for _, segment := range segmentsOf(work, limit) {
			if chars := charsOf(segment); chars > limit+1 {
				t.Fatalf("a segment has %d characters, want at most %d and a name", chars, limit)
			}
			for _, piece := range segment {
				if piece.Offset != lines[piece.File] || !utf8.ValidString(piece.Text) {
					t.Fatalf("got %+v, want valid text after line %d", piece, lines[piece.File])
				}
				lines[piece.File] += strings.Count(piece.Text, "\n")
				joined.WriteString(piece.Text)
			}
		}
		if joined.String() != whole.String() {
			t.Fatalf("the segments of %d characters hold %q, want %q", limit, &joined, &whole)
		}
	}
}

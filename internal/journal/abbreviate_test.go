package journal

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestReleasedAbbreviationsKeepTheirMeaning(t *testing.T) {
	const released, want = 35, "495d0796621e6840768ffe850792d7117371429ca66df93dcd8b051618dac8f5"
	if got := fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(phrases[:released], "\n")))); got != want {
		t.Errorf("the phrases have the hash %s, so stored events would read differently", got)
	}
}

func TestEachPhraseCanBeAbbreviated(t *testing.T) {
	for i, phrase := range phrases {
		if got, want := string(abbreviate([]byte(phrase))), string([]byte{abbreviationMark, byte(firstLetter + i)}); got != want {
			t.Errorf("%s is stored as %q, not %q", phrase, got, want)
		}
	}
}

func TestAnyMixOfPhrasesAndTheirPartsReadsBackWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(17, 0))
	for range 5000 {
		var text string
		for range random.IntN(8) {
			phrase := phrases[random.IntN(len(phrases))]
			cut := random.IntN(len(phrase))
			text += []string{phrase, phrase[:cut], phrase[cut:], "0", "é\xff"}[random.IntN(5)]
		}
		if got := string(spellOut(abbreviate([]byte(text)))); got != text {
			t.Fatalf("%q reads back as %q", text, got)
		}
	}
}

func TestAnUnknownAbbreviationIsRefused(t *testing.T) {
	for _, letter := range []byte{firstLetter - 1, byte(firstLetter + len(phrases))} {
		if _, err := decode(format, fmt.Appendf(nil, `[{"kind":"task.parked","data":{}%c%c}]`, abbreviationMark, letter)); err == nil {
			t.Errorf("%q was read", letter)
		}
	}
}

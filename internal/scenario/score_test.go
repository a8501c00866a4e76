package scenario

import (
	"fmt"
	"testing"

	"bridle/internal/value"
)

// repeats reads p for passed, f for failed, a for a broken "always", e for error, ? for pending and . for running.
func repeats(letters string) (all []Repeat) {
	for _, letter := range letters {
		status := map[rune]Status{'p': Passed, 'f': Failed, 'a': Failed, 'e': Errored, '?': Pending, '.': Running}[letter]
		all = append(all, Repeat{Status: status, Checks: []Check{{Status: status, Always: letter == 'a'}}})
	}
	return all
}

func TestVerdicts(t *testing.T) {
	for letters, want := range map[string]Status{
		"ppppp": Passed, "ppppf": Passed, "pppff": Failed, "ppppa": Failed, "ppppe": Errored, "ffeee": Failed,
		"pppp?": Passed, "pppf?": Pending, "pppp.": Running, "ff...": Failed, "a....": Failed,
	} {
		if got := tally(repeats(letters), 4).Verdict; got != want {
			t.Errorf("%s with 4 needed is %s, want %s", letters, got, want)
		}
	}
}

func TestAThresholdIsNotRoundedUpByFloatingPoint(t *testing.T) {
	for percent := 1; percent <= 100; percent++ {
		for n := 1; n <= MaxRepeats; n++ {
			s := Scenario{Threshold: new(float64(percent) / 100)}
			if got, want := s.needed(n), (percent*n+99)/100; got != want {
				t.Fatalf("%d%% of %d needs %d, want %d", percent, n, got, want)
			}
		}
	}
}

func TestRatesAndTheirUncertainty(t *testing.T) {
	r := tally(repeats("ppppppppff"), 8)
	// Of the 120 ways to pick 3 of these 10, 56 pick only passes.
	if got := fmt.Sprintf("%.3f %.3f %.3f %.3f %.3f", r.Rate, r.Low, r.High, r.AllPass[2], r.AllPass[9]); got != "0.800 0.490 0.943 0.467 0.000" {
		t.Error(got)
	}
}

func TestReplacementsTakeWholeWordsInAnyCase(t *testing.T) {
	tree := value.OfText(`{"agent": "ann", "turns": ["ANN Lee, ann's annual plan for acct_81 and 812, 田中さん"], "tools": {"t": [{"result": {"id": 81, "n": 181}}]}}`)
	got := value.Encode(replace(tree, []Replacement{{"Ann", "Bo"}, {"Ann Lee", "Ann Sample"}, {"81", "10"}, {"田中", "山田"}}))
	if want := `{"agent":"ann","tools":{"t":[{"result":{"id":10,"n":181}}]},"turns":["Ann Sample, Bo's annual plan for acct_10 and 812, 山田さん"]}`; string(got) != want {
		t.Errorf("got %s", got)
	}
}

package value_test

import (
	"testing"
	"time"

	"bridle/internal/value"
)

func TestDaysFollowTheirZonesClocks(t *testing.T) {
	since, until, err := value.Days("2027-03-28", "2027-03-28", "Europe/Berlin") // the clocks go forward
	if got := since.UTC().Format(time.DateTime); err != nil || got != "2027-03-27 23:00:00" || until.Sub(since) != 23*time.Hour {
		t.Errorf("got %s for %s, %v", got, until.Sub(since), err)
	}
	for _, bad := range [][3]string{{"28.3.2027", "", ""}, {"", "tomorrow", ""}, {"", "", "Berlin"}} {
		if _, _, err := value.Days(bad[0], bad[1], bad[2]); err == nil {
			t.Errorf("%q was taken", bad)
		}
	}
}

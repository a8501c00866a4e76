package value

import (
	"cmp"
	"time"

	"bridle/internal/fault"
)

// Days returns the time that two days and those between them take up in a zone. An empty day
// leaves its end open, and an empty zone is UTC.
func Days(first, last, zone string) (since, until time.Time, err error) {
	location, err := time.LoadLocation(zone)
	if err != nil {
		return since, until, fault.Invalid("Give a time zone as Europe/Berlin.")
	}
	since, sinceErr := time.ParseInLocation(time.DateOnly, cmp.Or(first, "2000-01-01"), location)
	until, untilErr := time.ParseInLocation(time.DateOnly, cmp.Or(last, "9000-01-01"), location)
	if sinceErr != nil || untilErr != nil {
		return since, until, fault.Invalid("Give a day as 2027-01-31.")
	}
	return since, until.AddDate(0, 0, 1), nil
}

package parse

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

var (
	// A date, a time of day and a zone. Only the date must be there.
	stamp = regexp.MustCompile(`^(\d{4}-\d\d-\d\d|\d{8})(?:(?:T| +)(\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?|\d{6}))? *(|[A-Z]+|[+-]\d\d(?::?\d\d)?)$`)
	// A date whose day and month change places from one country to the next.
	localDate = regexp.MustCompile(`^\d\d?[/.-]\d\d?[/.-]\d{2,4}\b`)

	errTime = errors.New(`write a time such as 2026-01-02T15:04Z, "2026-01-02 16:04 +01:00" or "2h ago"`)
)

// Time reads a moment, and returns it in UTC. The forms are ISO 8601 with or
// without its punctuation, "now", and a Duration followed by "ago". A time with
// no zone is accepted only where now's location agrees with UTC at that time.
func Time(text string, now time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	upper := strings.ToUpper(text)
	match := stamp.FindStringSubmatch(upper)
	switch length, relative := strings.CutSuffix(text, "ago"); {
	case upper == "NOW":
		return now.UTC(), nil
	case relative:
		ago, err := Duration(length)
		if err != nil {
			return time.Time{}, err
		}
		return now.Add(-ago).UTC(), nil
	case localDate.MatchString(text):
		return time.Time{}, errors.New("the day and the month could be either way round; write the year first, as in 2026-01-31T15:04Z")
	// In 2026-01-02-15:04, what looks like an offset is a time of day.
	case match == nil, match[2] == "" && !strings.Contains(text, " ") && strings.ContainsAny(match[3], "+-"):
		return time.Time{}, errTime
	}
	wall, err := wallClock(match[1], match[2])
	if err != nil {
		return time.Time{}, err
	}
	return inZone(wall, match[3], now.Location())
}

// wallClock returns what the calendar and the clock said, as if in UTC.
func wallClock(date, clock string) (time.Time, error) {
	text := strings.ReplaceAll(date, "-", "") + "T" + clock
	for _, layout := range []string{"", "15:04", "15:04:05", "150405"} {
		if wall, err := time.Parse("20060102T"+layout, text); err == nil && wall.Year() >= 1970 && wall.Year() < 9999 {
			return wall, nil
		}
	}
	return time.Time{}, errors.New("there is no such date or time of day")
}

func inZone(wall time.Time, zone string, local *time.Location) (time.Time, error) {
	switch zone {
	case "Z", "UTC", "GMT":
		return wall, nil
	case "AM", "PM":
		return time.Time{}, errors.New("write the time on the 24-hour clock, with a zone, as in 2026-01-02T15:04Z")
	case "":
		here := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), wall.Nanosecond(), local)
		if !here.Equal(wall) {
			return time.Time{}, fmt.Errorf("it has no zone; write %s for UTC, or %s for local time", wall.Format(time.RFC3339),
				here.Format(time.RFC3339))
		}
		return wall, nil
	}
	for _, layout := range []string{"-07:00", "-0700", "-07"} {
		if parsed, err := time.Parse(layout, zone); err == nil {
			_, offset := parsed.Zone()
			if max(offset, -offset) > 14*3600 {
				return time.Time{}, fmt.Errorf("no zone is %s from UTC; %w", zone, errTime)
			}
			return wall.Add(-time.Duration(offset) * time.Second), nil
		}
	}
	return time.Time{}, fmt.Errorf("%s does not name one zone for certain; write Z for UTC, or an offset such as +01:00", zone)
}

// IsRelative reports whether Time reads text as a time that depends on now.
func IsRelative(text string) bool {
	text = strings.TrimSpace(text)
	return strings.EqualFold(text, "now") || strings.HasSuffix(text, "ago")
}

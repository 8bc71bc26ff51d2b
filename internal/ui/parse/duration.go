package parse

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

var (
	term  = regexp.MustCompile(`^(\d+(?:\.\d+)?|\.\d+) *([A-Za-z]*) *`)
	units = map[string]time.Duration{
		"ms": time.Millisecond,
		"s":  time.Second, "sec": time.Second, "secs": time.Second, "second": time.Second, "seconds": time.Second,
		"m": time.Minute, "min": time.Minute, "mins": time.Minute, "minute": time.Minute, "minutes": time.Minute,
		"h": time.Hour, "hr": time.Hour, "hrs": time.Hour, "hour": time.Hour, "hours": time.Hour,
		"d": day, "day": day, "days": day,
		"w": 7 * day, "week": 7 * day, "weeks": 7 * day,
		"y": 365 * day, "year": 365 * day, "years": 365 * day,
	}

	errDuration = errors.New("write a duration such as 90s, 20m, 26h, 1d12h, 90d or 2w")
	errMonths   = errors.New("months differ in length; write days, such as 30d")
)

// Duration reads a length of time such as 90d, 1d12h, 1.5h or "2 weeks". A day
// is 24 hours and a year 365 days. Only zero needs no unit.
func Duration(text string) (time.Duration, error) { return duration(text, false) }

// Period is Duration for how long something is kept. It refuses the unit "m",
// which other backup tools read as months: the mistake would delete backups.
func Period(text string) (time.Duration, error) { return duration(text, true) }

func duration(text string, period bool) (time.Duration, error) {
	rest := strings.TrimSpace(text)
	if rest == "0" {
		return 0, nil
	}
	var total time.Duration
	for first := true; first || rest != ""; first = false {
		match := term.FindStringSubmatch(rest)
		if match == nil {
			return 0, errDuration
		}
		number, name := match[1], match[2]
		unit, known := units[strings.ToLower(name)]
		switch {
		case name == "M" || name == "m" && period:
			return 0, fmt.Errorf("%s%s could be minutes or months; write %smin, or days such as 30d", number, name, number)
		case strings.HasPrefix(strings.ToLower(name), "mo"):
			return 0, errMonths
		case !known:
			return 0, errDuration
		}
		part, ok := scale(number, unit)
		if !ok || part > math.MaxInt64-total {
			return 0, errors.New("that is longer than 290 years")
		}
		total, rest = total+part, rest[len(match[0]):]
	}
	return total, nil
}

// scale multiplies the whole and the fraction apart, so that whole numbers stay exact.
func scale(number string, unit time.Duration) (time.Duration, bool) {
	whole, fraction, _ := strings.Cut(number, ".")
	count, err := strconv.ParseInt("0"+whole, 10, 64)
	if err != nil || count >= int64(math.MaxInt64/unit) {
		return 0, false
	}
	share, _ := strconv.ParseFloat("0."+fraction+"0", 64)
	return time.Duration(count)*unit + time.Duration(math.Round(share*float64(unit))), true
}

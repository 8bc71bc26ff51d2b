// Package text formats counts, sizes, times, shell commands and HTML pages for people.
package text

import (
	"fmt"
	"time"
)

// Duration returns d in its two largest units, such as 3d4h, 2m5s or 40s.
func Duration(d time.Duration) string {
	if d < 0 {
		return "-" + Duration(-(d + 1))
	}
	if d > 0 && d < time.Second {
		return d.Round(time.Millisecond).String()
	}
	d = d.Round(time.Second)
	units := []struct {
		size time.Duration
		name string
	}{{24 * time.Hour, "d"}, {time.Hour, "h"}, {time.Minute, "m"}, {time.Second, "s"}}
	for i, unit := range units[:len(units)-1] {
		if d < unit.size {
			continue
		}
		text := fmt.Sprintf("%d%s", d/unit.size, unit.name)
		if rest := d % unit.size / units[i+1].size; rest > 0 {
			text += fmt.Sprintf("%d%s", rest, units[i+1].name)
		}
		return text
	}
	return fmt.Sprintf("%ds", d/time.Second)
}

// Age returns how long ago t was, as Duration does, or "-" for the zero time.
func Age(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return Duration(max(0, time.Since(t)).Truncate(time.Second))
}

// Time returns t in a form that --before reads back, or "-" for the zero time.
func Time(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.UTC().Format("2006-01-02 15:04:05 UTC")
}

// Count returns n and a noun that takes an s in the plural.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Each returns the singular subject of a sentence about all of n things: "each of 3 masters", "the one master".
func Each(n int, noun string) string {
	if n == 1 {
		return "the one " + noun
	}
	return "each of " + Count(n, noun)
}

// Bytes returns a size in binary units, such as 1.5 GiB.
func Bytes(n int64) string {
	size, unit := float64(n), ""
	for _, next := range []string{"KiB", "MiB", "GiB", "TiB"} {
		if size < 1024 {
			break
		}
		size, unit = size/1024, next
	}
	if unit == "" {
		return fmt.Sprintf("%d B", n)
	}
	return fmt.Sprintf("%.1f %s", size, unit)
}

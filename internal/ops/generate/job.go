package generate

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/metrics"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
	// grace is how long lifeboat gets to clean up and report, after its own
	// time limit or a SIGTERM.
	grace = 2 * time.Minute
)

// Job is a lifeboat command that runs on a schedule.
type Job struct {
	// Cluster is "" for a job that covers all clusters.
	Cluster string
	// Args is the whole command line after "lifeboat", the command first.
	Args  []string
	Every time.Duration
	// Timeout is the time limit that Args gives lifeboat.
	Timeout time.Duration
	// Env holds environment variables, none of them secret.
	Env map[string]string
	// Secrets holds the variables that must not stand in a unit or a CronJob.
	Secrets map[string]string
	// Writes holds the local directories that it writes to.
	Writes []string
}

// Timeout returns a time limit for a job that runs this often: most of the
// interval, but enough for a slow snapshot and not all of a day.
func Timeout(every time.Duration) time.Duration {
	return min(max(every, 30*time.Minute), 6*time.Hour) - 5*time.Minute
}

// Command names what the job does, as its metrics do.
func (j Job) Command() string {
	ofArchives := func(arg string) bool { return arg == "--archive" || strings.HasPrefix(arg, "--archive=") }
	if j.Args[0] == "check" && slices.ContainsFunc(j.Args, ofArchives) {
		return metrics.CheckArchiveCommand
	}
	return j.Args[0]
}

// Deadline returns the seconds after which the scheduler ends the job.
func (j Job) Deadline() int { return int((j.Timeout + grace).Seconds()) }

// Grace returns the seconds between SIGTERM and SIGKILL.
func (j Job) Grace() int { return int(grace.Seconds()) }

// schedule is when a job starts, in UTC. A step of 0 means once.
type schedule struct {
	minute, minuteStep int
	hour, hourStep     int
	weekly             bool
}

// schedule spreads clusters and commands over the interval, each always at the same time.
func (j Job) schedule() (schedule, error) {
	hash := sha256.Sum256([]byte(j.Cluster + " " + j.Command()))
	minute, hour := int(hash[0])%60, int(hash[1])%24
	switch every := j.Every; {
	case every >= 5*time.Minute && every < time.Hour && every%time.Minute == 0 && time.Hour%every == 0:
		step := int(every / time.Minute)
		return schedule{minute: minute % step, minuteStep: step, hourStep: 1}, nil
	case every >= time.Hour && every < day && every%time.Hour == 0 && day%every == 0:
		step := int(every / time.Hour)
		return schedule{minute: minute, hour: hour % step, hourStep: step}, nil
	case every == day || every == week:
		return schedule{minute: minute, hour: hour, weekly: every == week}, nil
	}
	return schedule{}, failure.Usage("a calendar cannot repeat every %v", j.Every).
		Next("Give --every 5m or more that divides an hour (15m), hours that divide a day (6h), 1d or 1w.")
}

// Cron returns the schedule as a line of a crontab.
func (s schedule) Cron() string {
	field := func(first, step, last int) string {
		switch step {
		case 0:
			return fmt.Sprint(first)
		case 1:
			return "*"
		}
		return fmt.Sprintf("%d-%d/%d", first, last, step)
	}
	weekday := "*"
	if s.weekly {
		weekday = "2"
	}
	return strings.Join([]string{field(s.minute, s.minuteStep, 59), field(s.hour, s.hourStep, 23), "*", "*", weekday}, " ")
}

// Calendar returns the schedule as systemd's OnCalendar.
func (s schedule) Calendar() string {
	field := func(first, step int) string {
		switch step {
		case 0:
			return fmt.Sprintf("%02d", first)
		case 1:
			return "*"
		}
		return fmt.Sprintf("%02d/%d", first, step)
	}
	calendar := fmt.Sprintf("*-*-* %s:%s:00 UTC", field(s.hour, s.hourStep), field(s.minute, s.minuteStep))
	if s.weekly {
		return "Tue " + calendar
	}
	return calendar
}

package generate

import (
	"path"
	"regexp"
	"slices"

	"github.com/lifeboat/lifeboat/internal/failure"
)

// MetricsFile is where a service writes its metrics by default. systemd makes its directory.
const MetricsFile = "/var/lib/lifeboat-metrics/lifeboat.prom"

// Service says where and as whom a systemd service runs.
type Service struct {
	// Binary is the absolute path of lifeboat.
	Binary string
	User   string
	// Writable holds the directories that the job writes to.
	Writable []string
}

var (
	userName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,30}$`)
	// systemd refuses most other characters in the path of a program.
	programPath = regexp.MustCompile(`^/[\p{L}\p{N} _@+=:,./-]*[^/]$`)
)

// Systemd returns a service that runs job once, and the timer that starts it.
func Systemd(job Job, service Service) ([]File, error) {
	if err := service.check(); err != nil {
		return nil, err
	}
	when, err := job.schedule()
	if err != nil {
		return nil, err
	}
	data := struct {
		Job
		Service
		Name, Schedule string
		// StateDirectory is a directory under /var/lib for systemd to make.
		StateDirectory string
	}{Job: job, Service: service, Name: objectName(job), Schedule: when.Calendar()}
	if dir := path.Dir(MetricsFile); slices.Contains(service.Writable, dir) {
		data.StateDirectory = path.Base(dir)
	}
	var files []File
	for _, kind := range []string{".service", ".timer"} {
		file, err := render(data.Name+kind, "lifeboat"+kind, data)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func (s Service) check() error {
	relative := slices.IndexFunc(s.Writable, func(dir string) bool { return !path.IsAbs(dir) })
	switch {
	case !programPath.MatchString(s.Binary):
		return failure.Usage("%q is not the absolute path of a program", s.Binary).Next("Write --binary as /usr/local/bin/lifeboat.")
	case !userName.MatchString(s.User):
		return failure.Usage("%q is not the name of a user", s.User).Next("Give --user a name such as lifeboat.")
	case relative >= 0:
		return failure.Usage("the service would write to %q, which is not an absolute path", s.Writable[relative]).
			Next("Name the job's files by their absolute paths.")
	}
	return nil
}

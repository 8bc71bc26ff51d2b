package generate

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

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
	// Dir is the absolute path of the directory that the files go to, or "" if they are only shown.
	Dir string
}

var (
	userName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,30}$`)
	// systemd refuses most other characters in the path of a program.
	programPath = regexp.MustCompile(`^/[\p{L}\p{N} _@+=:,./-]*[^/]$`)
)

// Systemd returns a service that runs job once, the timer that starts it, and a private file if job has secrets.
func Systemd(job Job, service Service) ([]File, error) {
	if err := service.check(); err != nil {
		return nil, err
	}
	if len(job.Secrets) > 0 && service.Dir == "" {
		return nil, failure.Usage("the job has a secret URL, which must not stand in a unit that every user can read").
			Next("Pass --dir /etc/systemd/system, and it goes into a private file. Or leave the URL out, "+
				"and set %s in /etc/lifeboat/%s.env, with mode 0600.",
				strings.Join(slices.Sorted(maps.Keys(job.Secrets)), " and "), objectName(job))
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
		SecretsFile    string
	}{Job: job, Service: service, Name: objectName(job), Schedule: when.Calendar()}
	if dir := path.Dir(MetricsFile); slices.Contains(service.Writable, dir) {
		data.StateDirectory = path.Base(dir)
	}
	kinds := []string{".service", ".timer"}
	if len(job.Secrets) > 0 {
		kinds = append(kinds, ".env")
		data.SecretsFile = path.Join(service.Dir, data.Name+".env")
	}
	var files []File
	for _, kind := range kinds {
		file, err := render(data.Name+kind, "lifeboat"+kind, data)
		if err != nil {
			return nil, err
		}
		file.Private = kind == ".env"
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
	case s.Dir != "" && !programPath.MatchString(s.Dir):
		return failure.Usage("a unit cannot name a file in %q", s.Dir).Next("Pass --dir /etc/systemd/system.")
	case relative >= 0:
		return failure.Usage("the service would write to %q, which is not an absolute path", s.Writable[relative]).
			Next("Name the job's files by their absolute paths.")
	}
	return nil
}

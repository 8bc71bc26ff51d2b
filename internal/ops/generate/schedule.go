package generate

import (
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/text"
)

// Command is a command line to be scheduled, and what its flags say.
type Command struct {
	// Args begins with the command's name. Given holds the names of its flags.
	Args, Given []string

	AllClusters, Deep bool
	Exclude           string
	Timeout           time.Duration

	MetricsFile, Pushgateway, Heartbeat, Report string
	ArchiveTo, Archive                          string
	Recipients                                  []string
}

// Schedule is what jobs are made from.
type Schedule struct {
	Command
	Every      time.Duration
	NoDefaults bool
	// DefaultMetricsFile, if set, is where a job reports that names no other place.
	DefaultMetricsFile string
	// Cluster is empty for all clusters. Where holds the flags that point a job at it, and Store is the URL of lifeboat's store.
	Cluster, Store string
	Where          []string
}

// snapshotDefaults are the flags of the default job, each with its value.
var snapshotDefaults = [][2]string{{"keep-hourly", "24"}, {"keep-daily", "14"}, {"keep-weekly", "8"}}

// Reports says whether the command line names a place for its metrics.
func (c Command) Reports() bool {
	return slices.Contains(c.Given, "metrics-file") || slices.Contains(c.Given, "pushgateway")
}

// ReadsData says whether each run of the first job reads every member's data. Pruning does, to validate.
func (s Schedule) ReadsData() bool {
	prunes := slices.ContainsFunc(s.withDefaults().Given, func(flag string) bool { return strings.HasPrefix(flag, "keep-") })
	return s.Deep || s.ArchiveTo != "" || prunes
}

// Jobs returns the command's job and, by default, those that check what a snapshot makes.
func (s Schedule) Jobs() ([]Job, error) {
	first := s.withDefaults()
	var jobs []Job
	every := s.Every
	for _, command := range append([]Command{first}, s.checksOf(first)...) {
		job, err := s.job(command, every)
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, job)
		every = time.Hour
	}
	return jobs, nil
}

func (s Schedule) withDefaults() Command {
	c := s.Command
	if s.NoDefaults {
		return c
	}
	add := func(name string, words ...string) {
		c.Given = slices.Concat(c.Given, []string{name})
		c.Args = slices.Concat(c.Args, words)
	}
	for _, flag := range snapshotDefaults {
		if c.Args[0] == "snapshot" && !slices.Contains(c.Given, flag[0]) {
			add(flag[0], "--"+flag[0], flag[1])
		}
	}
	if s.DefaultMetricsFile != "" && !c.Reports() {
		c.MetricsFile = s.DefaultMetricsFile
		add("metrics-file", "--metrics-file="+c.MetricsFile)
	}
	return c
}

// checksOf returns the commands that check a snapshot job's sets, and its archives if it has any.
func (s Schedule) checksOf(snapshot Command) []Command {
	if s.NoDefaults || snapshot.Args[0] != "snapshot" {
		return nil
	}
	age := 2*s.Every + time.Hour // One run may be missed, and the next take an hour.
	maxAge := "--max-age=" + text.Duration(age)
	checks := []Command{checkOf(snapshot)}
	if age > check.DefaultMaxAge {
		checks[0] = checkOf(snapshot, maxAge)
	}
	if snapshot.ArchiveTo != "" { // The default age of archives is for a weekly job.
		archives := checkOf(snapshot, maxAge)
		archives.Archive = snapshot.ArchiveTo
		archives.Args = append(archives.Args, "--archive="+archives.Archive)
		checks = append(checks, archives)
	}
	return checks
}

// checkOf returns a check of the snapshot's clusters that reports where it does. It
// gets no heartbeat, which would hide that the snapshot's has stopped.
func checkOf(snapshot Command, flags ...string) Command {
	c := Command{Args: append([]string{"check"}, flags...), MetricsFile: snapshot.MetricsFile, Pushgateway: snapshot.Pushgateway}
	if snapshot.AllClusters {
		c.Args = append(c.Args, "--all-clusters=true")
	}
	for _, flag := range [][2]string{{"exclude", snapshot.Exclude}, {"metrics-file", c.MetricsFile}, {"pushgateway", c.Pushgateway}} {
		if slices.Contains(snapshot.Given, flag[0]) {
			c.Args = append(c.Args, "--"+flag[0]+"="+flag[1])
		}
	}
	return c
}

// job points a command at the cluster.
func (s Schedule) job(c Command, every time.Duration) (Job, error) {
	job := Job{Cluster: s.Cluster, Every: every, Timeout: c.Timeout, Env: storeEnvironment()}
	var timeout []string
	if job.Timeout == 0 {
		job.Timeout = Timeout(every)
		timeout = []string{"--timeout=" + text.Duration(job.Timeout)}
	}
	args, secrets, err := c.takeSecrets()
	if err != nil {
		return job, err
	}
	job.Args = slices.Concat(args[:1], s.Where, timeout, args[1:])
	job.Secrets = secrets
	if err := c.checkRecipients(); err != nil {
		return job, err
	}
	if job.Writes, err = c.archiveDirs(); err != nil {
		return job, err
	}
	for _, file := range []string{c.MetricsFile, c.Report} {
		if file = strings.TrimSpace(file); file != "" {
			job.Writes = append(job.Writes, path.Dir(file))
		}
	}
	if location, err := store.Parse(s.Store); err == nil && location.Bucket == "" {
		job.Writes = append(job.Writes, location.Path)
	}
	return job, nil
}

// storeEnvironment returns the variables, as they are set here, without which a job could not use the stores.
func storeEnvironment() map[string]string {
	env := map[string]string{}
	for _, name := range []string{store.ACLVariable, store.EncryptionVariable, store.EndpointVariable, store.RegionVariable} {
		if value := strings.TrimSpace(os.Getenv(name)); value != "" {
			env[name] = value
		}
	}
	return env
}

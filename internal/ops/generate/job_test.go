package generate_test

import (
	"errors"
	"regexp"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/metrics"
	"github.com/lifeboat/lifeboat/internal/ops/generate"
)

var (
	pod     = generate.Pod{Image: "registry.example.com/lifeboat:v1", Namespace: "backup", RoleARN: "arn:aws:iam::111122223333:role/lifeboat"}
	service = generate.Service{Binary: "/usr/local/bin/lifeboat", User: "lifeboat", Writable: []string{"/var/lib/node_exporter"}}
)

func jobWith(args ...string) generate.Job {
	return generate.Job{
		Cluster: "prod.example.com", Every: time.Hour, Timeout: generate.Timeout(time.Hour),
		Args: append([]string{"snapshot", "--name=prod.example.com"}, args...),
	}
}

func TestFilesGolden(t *testing.T) {
	job := jobWith("--label", hostile)
	files := append(must(generate.Systemd(job, service)),
		must(generate.CronJob(job, pod)), must(generate.Alerts(job.Cluster, 3*time.Hour)), must(generate.Alerts("", 26*time.Hour)))
	for _, file := range files {
		golden(t, file.Name, file.Content)
	}
}

func TestCronJobKeepsAnyNameAndArgument(t *testing.T) {
	label := regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,50}[a-z0-9])?$`)
	rapid.Check(t, func(t *rapid.T) {
		argument := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{hostile, "true", "012", "~", "$$"})).Draw(t, "argument")
		job := jobWith(argument)
		job.Cluster = rapid.StringMatching(`[A-Za-z0-9]([A-Za-z0-9._-]{0,80}[a-z])?`).Draw(t, "cluster")
		var cron struct {
			Metadata struct{ Name string }
			Spec     struct {
				JobTemplate struct {
					Spec struct {
						Template struct {
							Spec struct{ Containers []struct{ Args []string } }
						}
					}
				}
			}
		}
		documents := strings.Split(must(generate.CronJob(job, pod)).Content, "\n---\n")
		if err := yaml.Unmarshal([]byte(documents[2]), &cron); err != nil {
			t.Fatal(err)
		}
		got := cron.Spec.JobTemplate.Spec.Template.Spec.Containers[0].Args[2]
		// The kubelet turns $$ into $, and expands what follows any other $.
		if strings.ReplaceAll(got, "$$", "$") != argument || strings.Contains(strings.ReplaceAll(got, "$$", ""), "$") || !label.MatchString(cron.Metadata.Name) {
			t.Fatalf("%s has the argument %q", cron.Metadata.Name, got)
		}
	})
}

func TestLongNamesStayApart(t *testing.T) {
	a, b := jobWith(), jobWith()
	a.Cluster, b.Cluster = strings.Repeat("x", 60)+".a", strings.Repeat("x", 60)+".b"
	if name := must(generate.CronJob(a, pod)).Name; name == must(generate.CronJob(b, pod)).Name {
		t.Errorf("both are named %s", name)
	}
}

// intervals has a schedule of each form.
var intervals = map[time.Duration][2]string{
	15 * time.Minute:   {`"\d+-59/15 \* \* \* \*"`, `=\*-\*-\* \*:\d\d/15:00 UTC`},
	time.Hour:          {`"\d+ \* \* \* \*"`, `=\*-\*-\* \*:\d\d:00 UTC`},
	6 * time.Hour:      {`"\d+ [0-5]-23/6 \* \* \*"`, `=\*-\*-\* 0[0-5]/6:\d\d:00 UTC`},
	24 * time.Hour:     {`"\d+ \d+ \* \* \*"`, `=\*-\*-\* \d\d:\d\d:00 UTC`},
	7 * 24 * time.Hour: {`"\d+ \d+ \* \* 2"`, `=Tue \*-\*-\* \d\d:\d\d:00 UTC`},
}

func TestSchedules(t *testing.T) {
	for every, want := range intervals {
		job := jobWith()
		job.Every = every
		for i, text := range []string{must(generate.CronJob(job, pod)).Content, must(generate.Systemd(job, service))[1].Content} {
			if !regexp.MustCompile(want[i]).MatchString(text) {
				t.Errorf("every %v: no %s in:\n%s", every, want[i], text)
			}
		}
	}
}

func TestBadJobsAreRefused(t *testing.T) {
	var errs []error
	for _, every := range []time.Duration{0, -time.Hour, time.Minute, 450 * time.Second, 7 * time.Minute, 90 * time.Minute, 5 * time.Hour, 48 * time.Hour} {
		job := jobWith()
		job.Every = every
		errs = append(errs, errorOf(generate.CronJob(job, pod)), errorOf(generate.Systemd(job, service)))
	}
	for _, p := range []generate.Pod{
		{Namespace: "a"}, {Image: "https://a/b", Namespace: "a"}, {Image: "a b", Namespace: "a"},
		{Image: "a", Namespace: "A"}, {Image: "a", Namespace: "a", RoleARN: "backup"},
	} {
		errs = append(errs, errorOf(generate.CronJob(jobWith(), p)))
	}
	for _, s := range []generate.Service{
		{Binary: "lifeboat", User: "a"}, {Binary: "/bin/", User: "a"}, {Binary: "/a", User: "a\nUser=root"}, {Binary: "/a", User: "a", Writable: []string{"."}},
	} {
		errs = append(errs, errorOf(generate.Systemd(jobWith(), s)))
	}
	for i, err := range append(errs, errorOf(generate.Alerts("a", time.Second))) {
		if !errors.Is(err, failure.ErrUsage) || len(failure.Steps(err)) == 0 {
			t.Errorf("case %d: %v, want a usage error with a next step", i, err)
		}
	}
}

func TestAlertsUseOnlyMetricsThatAreWritten(t *testing.T) {
	rules := must(generate.Alerts("", time.Hour)).Content
	for _, metric := range metrics.Table {
		rules = strings.ReplaceAll(rules, metric.Name, "")
	}
	wantText(t, rules, false, "lifeboat_")
}

//go:build e2e

package generate_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/lifeboat/lifeboat/internal/ops/generate"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/realtest"
)

func save(t *testing.T, dir string, file generate.File) string {
	t.Helper()
	path := filepath.Join(dir, file.Name)
	if err := os.WriteFile(path, []byte(file.Content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// run returns all output of a program that must succeed, and that sees only env.
func run(t *testing.T, env []string, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "TZ=UTC"}, env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func TestE2EAPIServerAcceptsTheCronJob(t *testing.T) {
	c := realtest.NewWith(t, sandbox.Options{APIServer: must(exec.LookPath("kube-apiserver"))}, sandbox.Spec{Masters: 1})
	kubectl := func(args ...string) string {
		return run(t, c.Env(), "kubectl", append(args, "--warnings-as-errors")...)
	}
	kubectl("create", "namespace", pod.Namespace)
	kubectl("label", "namespace", pod.Namespace, "pod-security.kubernetes.io/warn=restricted")
	plain := pod
	for every := range intervals {
		job := jobWith(hostile)
		job.Every, job.Cluster = every, strings.Repeat("Long_name.", 9)+fmt.Sprint(every)
		job.Secrets = map[string]string{"LIFEBOAT_HEARTBEAT_URL": hostile}
		kubectl("apply", "--validate=strict", "-f", save(t, t.TempDir(), must(generate.CronJob(job, plain))))
		plain.RoleARN = ""
	}
	stored := kubectl("get", "secrets", "-n", pod.Namespace, "-o", "jsonpath={.items[0].data.LIFEBOAT_HEARTBEAT_URL}")
	wantText(t, stored, true, base64.StdEncoding.EncodeToString([]byte(hostile)))
	got := kubectl("get", "cronjobs", "-n", pod.Namespace, "-o", "jsonpath={.items[*].spec.jobTemplate.spec.template.spec.containers[0].args[2]}")
	if n := strings.Count(got, strings.ReplaceAll(hostile, "$", "$$")); n != len(intervals) {
		t.Errorf("%d of %d CronJobs have the argument: %s", n, len(intervals), got)
	}
}

func TestE2ESystemdAcceptsTheUnits(t *testing.T) {
	for every := range intervals {
		job, runnable := jobWith(hostile, ";", ""), service
		job.Every, runnable.Binary, runnable.Writable = every, must(exec.LookPath("true")), []string{"/var/lib/100% $full"}
		job.Secrets, runnable.Dir = map[string]string{"LIFEBOAT_HEARTBEAT_URL": hostile}, "/etc/a b"
		dir, files := t.TempDir(), must(generate.Systemd(job, runnable))
		unit, timer := save(t, dir, files[0]), save(t, dir, files[1])
		if complaints := run(t, nil, "systemd-analyze", "verify", unit, timer); strings.Contains(complaints, "lifeboat") {
			t.Errorf("every %v: %s", every, complaints)
		}
		// This is how systemd read the unit; it expands $$ only when it runs the command.
		wantText(t, run(t, []string{"SYSTEMD_LOG_LEVEL=debug"}, "systemd-analyze", "verify", unit), true,
			"%i |<b> {{ j }} #k: ;", "ReadWritePaths: -/var/lib/100% $full", "EnvironmentFile: -/etc/a b/"+files[2].Name)
		run(t, nil, "systemd-analyze", "security", "--offline=true", "--threshold=20", unit)

		calendar := regexp.MustCompile(`OnCalendar=(.*)`).FindStringSubmatch(files[1].Content)[1]
		times := regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d:\d\d`).FindAllString(run(t, nil, "systemd-analyze", "calendar", "--iterations=9", calendar), -1)
		for i := range 8 {
			if gap := must(time.Parse(time.DateTime, times[i+1])).Sub(must(time.Parse(time.DateTime, times[i]))); gap != every {
				t.Errorf("%s fires %v apart, want %v", calendar, gap, every)
			}
		}
	}
}

func TestE2EAlertsFire(t *testing.T) {
	wantAlertsToFire(t, func(cluster string) string { return must(generate.Alerts(cluster, 3*time.Hour)).Content })
}

// The Prometheus Operator gives Prometheus an object's spec as a file of rules.
func TestE2EAlertsOfThePrometheusRuleFire(t *testing.T) {
	wantAlertsToFire(t, func(cluster string) string {
		var object struct{ Spec json.RawMessage }
		must(0, yaml.Unmarshal([]byte(must(generate.PrometheusRule(cluster, 3*time.Hour, generate.Selection{})).Content), &object))
		return string(must(yaml.JSONToYAML(object.Spec)))
	})
}

func wantAlertsToFire(t *testing.T, rulesOf func(cluster string) string) {
	dir := t.TempDir()
	for name, cluster := range map[string]string{"one.yaml": "prod.example.com", "all.yaml": "", "hostile.yaml": hostile} {
		run(t, nil, "promtool", "check", "rules", save(t, dir, generate.File{Name: name, Content: rulesOf(cluster)}))
	}
	for _, name := range []string{"one.test.yaml", "all.test.yaml"} {
		cases := generate.File{Name: name, Content: string(must(os.ReadFile("testdata/" + name)))}
		run(t, nil, "promtool", "test", "rules", save(t, dir, cases))
	}
}

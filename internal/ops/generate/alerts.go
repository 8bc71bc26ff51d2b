package generate

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/metrics"
)

// Alerts returns a file of Prometheus rules for a cluster, or for all if cluster is "".
// A backup counts as stale after maxAge.
func Alerts(cluster string, maxAge time.Duration) (File, error) {
	groups, err := ruleGroups(cluster, maxAge)
	if err != nil {
		return File{}, err
	}
	return render(groups.Name+".yaml", "rule_file.yaml", groups.Content)
}

// Selection holds what the Prometheus Operator selects a PrometheusRule by. Both may be empty.
type Selection struct {
	Namespace string
	Labels    map[string]string
}

// PrometheusRule returns the rules of Alerts as an object for the Prometheus Operator.
func PrometheusRule(cluster string, maxAge time.Duration, selection Selection) (File, error) {
	if err := selection.check(); err != nil {
		return File{}, err
	}
	groups, err := ruleGroups(cluster, maxAge)
	if err != nil {
		return File{}, err
	}
	spec := strings.ReplaceAll(strings.TrimSpace(groups.Content), "\n", "\n  ")
	return render(groups.Name+".yaml", "prometheus_rule.yaml", struct {
		Selection
		Name, Spec string
	}{selection, groups.Name, spec})
}

func (s Selection) check() error {
	if s.Namespace != "" && !namespaceName.MatchString(s.Namespace) {
		return badNamespace(s.Namespace)
	}
	for key, value := range s.Labels {
		if len(validation.IsQualifiedName(key)) > 0 || len(validation.IsValidLabelValue(value)) > 0 {
			return failure.Usage("%q is not a Kubernetes label", key+"="+value).
				Next("Give --label what your Prometheus's ruleSelector matches, such as release=kube-prometheus-stack.")
		}
	}
	return nil
}

// ruleGroups returns the rules under the name of their group.
func ruleGroups(cluster string, maxAge time.Duration) (File, error) {
	if maxAge < time.Minute {
		return File{}, failure.Usage("a backup cannot be stale after %v", maxAge).
			Next("Give --max-age a few times the interval of the backups, such as 3h for hourly ones.")
	}
	var own []string
	if cluster != "" {
		own = []string{metrics.ClusterLabel + "=" + strconv.QuoteToASCII(cluster)}
	}
	backups := append([]string{metrics.CommandLabel + `="snapshot"`}, own...)
	success, run := series(metrics.LastSuccessTimestamp, backups), series(metrics.LastRunTimestamp, backups)
	absent := "absent(" + success + ")"
	if cluster == "" {
		absent = fmt.Sprintf("(max by (cluster) (%s) unless on (cluster) %s) or %s", run, success, absent)
	}
	name := objectName(Job{Cluster: cluster, Args: []string{"alerts"}})
	return render(name, "alerts.yaml", map[string]string{
		"Name":   name,
		"MaxAge": model.Duration(maxAge.Truncate(time.Second)).String(),
		"Stale":  fmt.Sprintf("time() - max by (cluster) (%s) > %d", success, int64(maxAge.Seconds())),
		"Absent": absent,
		"Failed": series(metrics.LastRunSuccess, own) + " == 0",
		// A run that had no checks leaves the verdicts of the one before in place.
		"Failing": fmt.Sprintf("%s == 1 and ignoring (check) %s > 0", series(metrics.CheckFailed, own), series(metrics.ChecksFailed, own)),
	})
}

func series(name string, matchers []string) string {
	if len(matchers) == 0 {
		return name
	}
	return name + "{" + strings.Join(matchers, ", ") + "}"
}

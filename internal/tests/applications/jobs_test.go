package applications

import (
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lifeboat/lifeboat/internal/sandbox/kube/standin"
	"github.com/lifeboat/lifeboat/restore"
)

func (w *world) putJob(name string, suspended bool, conditions ...batchv1.JobConditionType) {
	job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}, Spec: batchv1.JobSpec{Suspend: &suspended}}
	for _, condition := range conditions {
		job.Status.Conditions = append(job.Status.Conditions, batchv1.JobCondition{Type: condition, Status: corev1.ConditionTrue})
	}
	w.Must(standin.Jobs.Put(w.T.Context(), w.store(), job))
}

func (w *world) putCronJob(name string, suspended bool) {
	const cronJob = `{"apiVersion":"batch/v1","kind":"CronJob","metadata":{"namespace":"shop","name":%q},"spec":{"schedule":"@daily","suspend":%t}}`
	w.putJSON("/registry/cronjobs/shop/"+name, cronJob, name, suspended)
}

// The cluster has no disks, so the Jobs alone must make the plan look.
func TestThePlanNamesTheJobsThatMayRunAgain(t *testing.T) {
	play(t, func(w *world) {
		w.putJob("migrate", false)
		w.putJob("done", false, batchv1.JobComplete)
		w.putJob("failed", false, batchv1.JobFailed)
		w.putJob("paused", true)
		w.putCronJob("invoices", false)
		w.putCronJob("paused", true)
		set := w.take()
		w.putJob("migrate", false, batchv1.JobComplete)
		w.putJob("newer", false)
		w.putCronJob("newer", false)

		for _, options := range []restore.Options{{Set: set}, {Set: set, Rebuild: new(false)}} {
			plan, err := w.Preview(options)
			w.Must(err)
			equal(w, plan.Applications, restore.Applications{Jobs: []string{"shop/migrate"}, CronJobs: []string{"shop/invoices"}})
			w.says(strings.Join(plan.Notes, "\n"), "may run again: shop/migrate.", "may repeat their last run: shop/invoices.")
		}
	})
}

package generate

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"github.com/lifeboat/lifeboat/internal/failure"
)

// Pod says where and as whom a CronJob runs.
type Pod struct {
	Image, Namespace string
	// RoleARN, if set, is the IAM role that the service account assumes.
	RoleARN string
}

var (
	imageName     = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._:/@-]*$`)
	namespaceName = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)
	roleARN       = regexp.MustCompile(`^arn:aws[a-z-]*:iam::\d{12}:role/[!-~]+$`)
	notInAName    = regexp.MustCompile(`[^a-z0-9]+`)
)

// CronJob returns the manifests of a service account and a CronJob that runs job.
func CronJob(job Job, pod Pod) (File, error) {
	if err := pod.check(); err != nil {
		return File{}, err
	}
	when, err := job.schedule()
	if err != nil {
		return File{}, err
	}
	name := objectName(job)
	return render(name+".yaml", "cronjob.yaml", struct {
		Job
		Pod
		Name, Schedule string
	}{job, pod, name, when.Cron()})
}

func (p Pod) check() error {
	const buildImage = "Build lifeboat's Containerfile, push the image, and pass --image REGISTRY/lifeboat:TAG."
	switch {
	case p.Image == "":
		return failure.Usage("no image is named").Next(buildImage)
	case !imageName.MatchString(p.Image) || strings.Contains(p.Image, "://"):
		return failure.Usage("%q is not the name of an image", p.Image).Next(buildImage)
	case !namespaceName.MatchString(p.Namespace):
		return badNamespace(p.Namespace)
	case p.RoleARN != "" && !roleARN.MatchString(p.RoleARN):
		return failure.Usage("%q is not the ARN of an IAM role", p.RoleARN).Next("Write --role-arn as arn:aws:iam::ACCOUNT:role/NAME.")
	}
	return nil
}

// objectName returns a name of at most 52 characters, the limit for a CronJob.
// Where the cluster's name loses more than its dots, a digest keeps it apart. main.tf does the same.
func objectName(job Job) string {
	name := strings.TrimSuffix("lifeboat-"+job.Command()+"-"+job.Cluster, "-")
	tidy := notInAName.ReplaceAllString(strings.ToLower(name), "-")
	if len(tidy) <= 52 && tidy == strings.ReplaceAll(name, ".", "-") {
		return tidy
	}
	digest := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s-%x", strings.TrimRight(tidy[:min(len(tidy), 43)], "-"), digest[:4])
}

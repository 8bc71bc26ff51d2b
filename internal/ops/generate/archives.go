package generate

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	format "github.com/lifeboat/lifeboat/internal/formats/archive"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/volumes"
)

// defaultLock is how long the generated bucket locks each archive.
const defaultLock = 30 * day

// archives says where a cluster's archives go. The zero value is nowhere.
type archives struct {
	asked bool
	// bucket and dir are empty for a directory on a machine.
	bucket, dir place
}

func findArchives(ctx context.Context, cluster volumes.Cluster, url string) (a archives, err error) {
	if url == "" {
		return a, nil
	}
	location, err := store.Parse(url)
	if err != nil {
		return a, err
	}
	if cluster.State == "" {
		return a, failure.Usage("an archive holds files of the kops state store, and none is named").
			Next("Pass --state s3://BUCKET, or set KOPS_STATE_STORE.")
	}
	if err := checkArchivesApart(ctx, cluster, url); err != nil {
		return a, err
	}
	a = archives{asked: true, bucket: placeOf(store.Location{Bucket: location.Bucket})}
	a.dir, err = clusterPlace(cluster, url, "")
	return a, err
}

// checkArchivesApart refuses a place among the files that roles may delete, or may not read.
func checkArchivesApart(ctx context.Context, cluster volumes.Cluster, url string) error {
	dir, err := store.OpenNamed(url, cluster.Name, cluster.AWS)
	if err != nil {
		return err
	}
	own, err := store.ForCluster(cluster.Name, cluster.State, cluster.Store, cluster.AWS)
	if err != nil {
		return err
	}
	taken := append(kops.Directories(ctx, cluster.State, cluster.Name, cluster.AWS), own.Location())
	if other, found := dir.Clash(cluster.Name, taken...); found {
		return failure.Usage("archives in %s would be mixed with the files in %s, which other roles may read or delete", dir.URL(""),
			other).
			Next("Give --archive-to a bucket of its own.")
	}
	return nil
}

// archiving grants the use of the archives' bucket. No role may delete or overwrite a file there.
func (s scope) archiving() []Statement {
	a := s.archives
	if !a.asked {
		return nil
	}
	files := s.inS3([]place{a.dir.sub("*")})
	readable := s.inS3([]place{a.dir.sub("*" + format.IndexExtension)})
	if s.role != RoleBackup && s.readsData() {
		readable = files
	}
	onFiles := words{"s3:GetObjectRetention"}
	var putting words
	if s.role != RoleRead {
		onFiles = append(onFiles, "s3:AbortMultipartUpload", "s3:PutObjectRetention")
		putting = words{"s3:PutObject"}
	}
	return []Statement{
		allow("ListArchives", words{"s3:GetBucketObjectLockConfiguration", "s3:ListBucket", "s3:ListBucketVersions"},
			s.inS3([]place{a.bucket})),
		allow("ReadArchives", words{"s3:GetObject", "s3:GetObjectVersion"}, readable),
		allow("KeepArchives", onFiles, files),
		allow("AddArchives", putting, files, when("Null", "s3:if-none-match", "false")),
		// The start and the parts of a multipart upload make no object, and cannot carry If-None-Match.
		allow("UploadParts", putting, files, when("Bool", "s3:ObjectCreationOperation", "false")),
	}
}

// archivedFiles returns what a role reads and writes in the stores because of archives. Only
// here may the backup role read the cluster's private keys, and the restore role write them.
// Neither may delete them.
func (s scope) archivedFiles(p places) (read, write []place) {
	if !s.archives.asked {
		return nil, nil
	}
	held := within([]place{p.spec.sub(format.InstanceGroups), p.spec.sub(format.ClusterAddons), p.pki, p.secrets}, "*")
	switch s.role {
	case RoleBackup:
		return held, []place{p.store.sub(format.PointerFile)}
	case RoleRestore: // for recover
		return nil, append(held, p.spec.sub(format.Config))
	}
	return nil, nil
}

// archiveBucket is what the Terraform template needs to make the bucket for archives.
type archiveBucket struct {
	Name, Region string
	// Path is the prefix in the bucket, before the cluster's name. It is empty or ends in a slash.
	Path               string
	LockDays, KeepDays int
	// Writers and Readers are Terraform's references to the ARNs of roles, with commas between them.
	Writers, Readers string
}

// newArchiveBucket returns nil unless archives go to S3.
func newArchiveBucket(cluster volumes.Cluster, grant Grant, roles []string) (*archiveBucket, error) {
	if grant.ArchiveTo == "" {
		return nil, nil
	}
	root, err := store.OpenState(grant.ArchiveTo, cluster.Name, cluster.AWS)
	if err != nil || root.Location().Bucket == "" {
		return nil, err
	}
	for _, url := range []string{cluster.State, cluster.Store} {
		if own, err := store.Parse(url); err == nil && own.Bucket == root.Location().Bucket {
			return nil, failure.Usage("%s is in use for the cluster, and the module would create it for archives", url).
				Next("Give --archive-to a new bucket's name.")
		}
	}
	b := &archiveBucket{Name: root.Location().Bucket, LockDays: days(cmp.Or(grant.ArchiveLock, defaultLock))}
	b.Region = cmp.Or(append(slices.Clone(grant.CopyRegions), otherRegion(cluster.AWS.Region))...)
	b.Writers = roleARNs(roles, RoleRead)
	b.Readers = roleARNs(roles, RoleBackup)
	b.KeepDays = max(90, b.LockDays+1)
	if dir := root.Location().Path; dir != "" {
		b.Path = dir + "/"
	}
	return b, nil
}

// otherRegion returns a region near home that is on in every account, or "" for the operator to choose.
func otherRegion(home string) string {
	area, _, _ := strings.Cut(home, "-")
	near := map[string][]string{
		"us": {"us-west-2", "us-east-2"},
		"eu": {"eu-west-1", "eu-central-1"},
		"ap": {"ap-southeast-1", "ap-northeast-1"},
	}[area]
	if i := slices.IndexFunc(near, func(region string) bool { return region != home }); i >= 0 && partitionOf(home) == "aws" {
		return near[i]
	}
	return ""
}

func roleARNs(roles []string, except string) string {
	var references []string
	for _, role := range roles {
		if role != except {
			references = append(references, "aws_iam_role."+role+".arn")
		}
	}
	return strings.Join(references, ", ")
}

func days(d time.Duration) int { return int(math.Ceil(float64(d) / float64(day))) }

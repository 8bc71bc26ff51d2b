package generate

import (
	"context"
	"path"
	"slices"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/volumes"
)

// place is a directory in S3 as a policy writes it: BUCKET/PREFIX, with
// wildcards. It is "" for one that is not in S3.
type place string

func placeOf(location store.Location) place {
	if location.Bucket == "" {
		return ""
	}
	return place(policyText(path.Join(location.Bucket, location.Path)))
}

func (p place) sub(pattern string) place {
	if p == "" {
		return ""
	}
	return p + place("/"+pattern)
}

// places says where a cluster's files are.
type places struct {
	// spec is the cluster's directory in the state store.
	spec, pki, secrets, store place
	// base is spec too, unless the spec's configBase says otherwise.
	base place
	// backups are etcd-manager's backup stores.
	backups []place
}

func findPlaces(ctx context.Context, cluster volumes.Cluster, role string) (p places, err error) {
	if cluster.State == "" && role == RoleRestore {
		return p, failure.Usage("a restore reads the kops state store, and none is named").
			Next("Pass --state s3://BUCKET, or set KOPS_STATE_STORE.")
	} else if cluster.State == "" {
		progress.Of(cluster, "generate").Warn("the policy does not reach the kops state store, since --state is not given")
	}
	if err := kops.CheckStore(ctx, cluster.State, cluster.Name, cluster.Store, cluster.AWS); err != nil {
		return p, err
	}
	if p.spec, err = clusterPlace(cluster, cluster.State, ""); err != nil {
		return p, err
	}
	if p.store, err = clusterPlace(cluster, cluster.State, "lifeboat"); cluster.Store != "" {
		p.store, err = clusterPlace(cluster, cluster.Store, "")
	}
	p.baseOn(p.spec)
	if err == nil && cluster.Name != "" && cluster.State != "" {
		p.follow(ctx, cluster)
	}
	return p, err
}

func (p *places) baseOn(base place) {
	p.base, p.pki, p.backups = base, base.sub("pki"), []place{base.sub("backups/etcd/*")}
	p.secrets = base.sub("secrets")
}

// clusterPlace returns the directory of the cluster, or of any, in dir of the store at url.
func clusterPlace(cluster volumes.Cluster, url, dir string) (place, error) {
	if url == "" {
		return "", nil
	}
	root, err := store.OpenState(url, cluster.Name, cluster.AWS)
	if err != nil {
		return "", err
	}
	if cluster.Name == "" {
		return placeOf(root.Sub(dir).Location()).sub("*"), nil
	}
	return placeOf(root.Sub(dir).Sub(cluster.Name).Location()), nil
}

// follow takes in the stores that the cluster spec puts elsewhere.
func (p *places) follow(ctx context.Context, cluster volumes.Cluster) {
	state, err := kops.Read(ctx, cluster.State, cluster.Name, cluster.AWS)
	if err != nil {
		progress.Of(cluster, "generate").Warn("the policy takes keys and etcd backups to be in their usual places: %s", cloud.Brief(err))
		return
	}
	if location, err := store.Parse(state.Spec.ConfigBase); err == nil {
		p.baseOn(placeOf(location))
	}
	if location, err := store.Parse(state.Spec.KeyStore); err == nil {
		p.pki = placeOf(location)
	}
	if location, err := store.Parse(state.Spec.SecretStore); err == nil {
		p.secrets = placeOf(location)
	}
	for _, etcd := range state.Spec.EtcdClusters {
		backups, err := state.Backups(etcd.Name)
		if err == nil && placeOf(backups.Location()) != p.base.sub("backups/etcd/"+etcd.Name) {
			p.backups = append(p.backups, placeOf(backups.Location()))
		}
	}
}

// storing grants S3 file by file, because the state store also holds the
// cluster's secrets and, under pki/private, the keys of its authorities.
func (s scope) storing(p places) []Statement {
	read := []place{
		p.spec.sub("config"), p.spec.sub("instancegroup/*"), p.base.sub("cluster*.spec"), p.base.sub("kops-version.txt"),
		p.base.sub("igconfig/*"), p.pki.sub("issued/*"),
	}
	var write []place
	switch s.role {
	case RoleRead:
		backups := "control/*"
		if s.readsData() {
			backups = "*"
		}
		read = append(append(read, p.store.sub("*")), within(p.backups, backups)...)
	case RoleBackup:
		read = append(append(read, p.store.sub("*")), within(p.backups, "control/*")...)
		write = []place{p.store.sub("manifests/*")}
	case RoleRestore:
		read = append(read, p.pki.sub("private/*/keyset.yaml"), p.secrets.sub("encryptionconfig"), p.base.sub("manifests/etcd/*"))
		read = append(read, within(p.backups, "*")...)
		write = append(within(p.backups, "control/*"), p.store.sub("*"))
	}
	alsoRead, alsoWrite := s.archivedFiles(p)
	read = append(read, alsoRead...)
	written := slices.Concat(write, alsoWrite)
	var buckets []place
	for _, file := range slices.Concat(read, written) {
		buckets = append(buckets, file.bucket())
	}
	statements := []Statement{
		// Without the right to list the bucket, S3 reports a missing file as forbidden.
		allow("ListStores", words{"s3:ListBucket"}, s.inS3(buckets)),
		allow("ReadStores", words{"s3:GetObject"}, s.inS3(read)),
		allow("WriteStores", words{"s3:DeleteObject", "s3:GetObject", "s3:PutObject"}, s.inS3(write)),
		allow("WriteForArchives", words{"s3:GetObject", "s3:PutObject"}, s.inS3(alsoWrite)),
	}
	if s.acl != "" {
		statements = append(statements,
			allow("SetACL", words{"s3:PutObjectAcl"}, s.inS3(written), when("StringEquals", "s3:x-amz-acl", policyText(s.acl))))
	}
	return statements
}

func within(dirs []place, pattern string) []place {
	return lists.Map(dirs, func(dir place) place { return dir.sub(pattern) })
}

func (s scope) inS3(all []place) (arns words) {
	for _, p := range all {
		if p != "" {
			arns = append(arns, s.arns("s3", ":"+string(p), "")...)
		}
	}
	return arns
}

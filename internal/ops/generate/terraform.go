package generate

import (
	"context"
	"strings"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/metrics"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/volumes"
)

// module is what the Terraform templates are filled in with. The flags decide
// which resources it has. Whatever differs between clusters is a variable.
type module struct {
	// Cluster, Region, State, Store, CopyTo and Keys are the variables' defaults.
	Cluster, Region, State, Store string
	CopyTo, Keys                  []string
	// AllClusters makes roles for a whole region, and Fleet a module that is only for calling.
	AllClusters, Fleet bool
	Found              found
	Trust              Trust
	// Jobs are the commands whose service accounts the backup role trusts under IRSA.
	Jobs  []string
	Roles []moduleRole
	// Archives is nil unless archives go to S3.
	Archives *archiveBucket
	// Bin is nil if no rule of the Recycle Bin is wanted.
	Bin *binRule
}

// found holds, by name, what is true of the named cluster alone.
type found map[string][]string

func (f found) add(name string, values ...string) {
	if len(values) > 0 {
		f[name] = words(values).unique()
	}
}

type moduleRole struct {
	Role       string
	Statements []Statement
	// Trusted names the local value that holds the role's trust policy.
	Trusted string
	// Session is how many seconds the role's credentials may last.
	Session int
}

// Terraform returns a module with a role for each of Roles, whatever the role of grant is. Its
// variables default to cluster, which need not exist yet. For a cluster with no name it covers
// the region, and has no restore role.
func Terraform(ctx context.Context, cluster volumes.Cluster, grant Grant, trust Trust) (File, error) {
	m := module{Cluster: cluster.Name, AllClusters: cluster.Name == "", Found: found{}}
	var err error
	if m.Trust, err = trust.resolve(ctx, cluster); err != nil {
		return File{}, err
	}
	if !m.AllClusters && m.Trust.Issuer != "" {
		m.Found.add("oidc_issuer", m.Trust.Issuer)
		m.Trust.Issuer = ""
	}
	if err := m.find(ctx, cluster, grant); err != nil {
		return File{}, err
	}
	return m.write(cluster, grant)
}

// Fleet returns the module of Terraform with no cluster filled in, and with no provider of its
// own, which for_each forbids. It takes only the region and the stores of defaults, and calls nothing.
func Fleet(defaults volumes.Cluster, grant Grant, trust Trust) (File, error) {
	if err := trust.Check(); err != nil {
		return File{}, err
	}
	return module{Fleet: true, Trust: trust, Found: found{}}.write(defaults, grant)
}

// find reads from the cluster what the module cannot tell from its name.
func (m module) find(ctx context.Context, cluster volumes.Cluster, grant Grant) error {
	grant.Role = RoleRestore
	if m.AllClusters {
		grant.Role = RoleBackup
	}
	grant.mayBeAbsent = true
	s, p, err := findScope(ctx, cluster, grant)
	if err != nil {
		return err
	}
	m.Found.add("kms_keys", s.keys[len(grant.KMSKeys):]...)
	m.Found.addPlaces(p)
	if m.AllClusters || grant.RecycleBinDays == 0 {
		return nil
	}
	names, err := volumeNames(ctx, cluster)
	m.Found.add("volume_names", names...)
	return err
}

// addPlaces notes the stores that the cluster spec has moved.
func (f found) addPlaces(p places) {
	note := func(name string, actual, usual place) {
		if actual != usual {
			f.add(name, string(actual))
		}
	}
	note("config_base", p.base, p.spec)
	note("key_store", p.pki, p.base.sub("pki"))
	note("secret_store", p.secrets, p.base.sub("secrets"))
	for _, dir := range p.backups[1:] {
		f.add("backup_stores", append(f["backup_stores"], string(dir))...)
	}
}

func (m module) write(cluster volumes.Cluster, grant Grant) (File, error) {
	grant.Role = RoleBackup
	s, err := newScope(cluster, grant)
	if err != nil {
		return File{}, err
	}
	m.Region = s.regions[0]
	m.CopyTo = s.regions[1:]
	m.Keys = s.keys.unique()
	if m.State, err = storeDefault(cluster.State, cluster.Name); err != nil {
		return File{}, err
	}
	if m.Store, err = storeDefault(cluster.Store, cluster.Name); err != nil {
		return File{}, err
	}
	roles := Roles
	if m.AllClusters {
		roles = []string{RoleBackup, RoleRead}
	}
	if m.Archives, err = newArchiveBucket(cluster, grant, roles); err != nil {
		return File{}, err
	}
	m.Jobs = []string{"snapshot", "check"}
	if m.Archives != nil {
		m.Jobs = append(m.Jobs, metrics.CheckArchiveCommand)
	}
	m.Bin = newBinRule(grant.RecycleBinDays)
	s = m.withVariables(s, grant)
	for _, s.role = range roles {
		m.Roles = append(m.Roles, m.role(s))
	}
	return render("main.tf", "main.tf", m, "variables.tf", "policies.tf", "archives.tf", "recycle_bin.tf")
}

// storeDefault returns url as the default of a variable, which must serve other clusters too.
func storeDefault(url, cluster string) (string, error) {
	if url == "" {
		return "", nil
	}
	location, err := store.Parse(url)
	if err != nil {
		return "", err
	}
	if location.Bucket != "" && policyText(location.Path) != location.Path {
		return "", failure.Usage("the module takes no store with *, ? or $ in its URL, as %s has", location).
			Next("Name another prefix, or write each policy with `lifeboat generate iam`.")
	}
	if cluster != "" && location.Path != "" {
		return strings.TrimSuffix(location.String(), "/"+cluster), nil
	}
	return location.String(), nil
}

func (m module) role(s scope) moduleRole {
	r := moduleRole{Role: s.role, Statements: s.statements(variablePlaces()), Trusted: "operators", Session: 3600}
	switch {
	case s.role == RoleRestore:
		r.Session = 4 * 3600
	case s.role == RoleBackup && m.Trust.Kind != TrustOperators:
		r.Trusted = "job"
	}
	return r
}

// Pattern returns the regular expression by which the module checks one kind of variable.
func (module) Pattern(kind string) string {
	return map[string]string{
		"cluster":   `^[A-Za-z0-9]([A-Za-z0-9._-]{0,251}[A-Za-z0-9])?$`,
		"region":    `^[a-z]+(-[a-z]+)+-\d+$`,
		"store":     `^(s3://[A-Za-z0-9._-]+(/[^*?$/[:cntrl:]]+)*/?|file:///.*)$`,
		"key":       fullKey.String(),
		"issuer":    issuerURL.String(),
		"principal": `^(\d{12}|arn:[a-z-]+:(iam|sts)::\d{12}:[^*?]+)$`,
	}[kind]
}

// Limits returns the sizes that a policy should fit, the better one first.
func (module) Limits() []int { return []int{maxManagedPolicy, maxInlinePolicy} }

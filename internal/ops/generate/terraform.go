package generate

import (
	"context"

	"github.com/lifeboat/lifeboat/internal/metrics"
	"github.com/lifeboat/lifeboat/volumes"
)

// module is what the Terraform template is filled in with.
type module struct {
	// Cluster is "" for every cluster in the region.
	Cluster, Region string
	Trust           Trust
	// ServiceAccounts are the subjects of the tokens that the backup role trusts under IRSA.
	ServiceAccounts []string
	Roles           []moduleRole
	// Archives is nil unless archives go to S3.
	Archives *archiveBucket
	// Bin is nil if no rule of the Recycle Bin is wanted.
	Bin *binRule
}

type moduleRole struct {
	Role, Name, Policy string
	// Trusted names the local value that holds the role's trust policy.
	Trusted string
	// Session is how many seconds the role's credentials may last.
	Session int
}

// Terraform returns a module with a role for each of Roles, whatever the role of
// grant is. For a cluster with no name it covers the region, and has no restore role.
func Terraform(ctx context.Context, cluster volumes.Cluster, grant Grant, trust Trust) (File, error) {
	roles := Roles
	grant.Role = RoleRestore
	if cluster.Name == "" {
		roles = []string{RoleBackup, RoleRead}
		grant.Role = RoleBackup
	}
	trust, err := trust.resolve(ctx, cluster)
	if err != nil {
		return File{}, err
	}
	s, places, err := findScope(ctx, cluster, grant)
	if err != nil {
		return File{}, err
	}
	m := module{Cluster: cluster.Name, Region: cluster.AWS.Region, Trust: trust}
	if m.Archives, err = newArchiveBucket(cluster, grant, roles); err != nil {
		return File{}, err
	}
	if m.Bin, err = newBinRule(ctx, cluster, grant.RecycleBinDays); err != nil {
		return File{}, err
	}
	commands := []string{"snapshot", "check"}
	if m.Archives != nil {
		commands = append(commands, metrics.CheckArchiveCommand)
	}
	for _, command := range commands {
		m.ServiceAccounts = append(m.ServiceAccounts, "system:serviceaccount:"+trust.Namespace+":"+m.name(command))
	}
	for _, role := range roles {
		s.role = role
		policy, err := s.policy(places, maxInlinePolicy)
		if err != nil {
			return File{}, err
		}
		m.Roles = append(m.Roles, m.role(role, policy))
	}
	return render("main.tf", "main.tf", m, "archives.tf", "recycle_bin.tf")
}

func (m module) name(word string) string {
	return objectName(Job{Cluster: m.Cluster, Args: []string{word}})
}

func (m module) role(role string, policy *Policy) moduleRole {
	r := moduleRole{Role: role, Name: m.name(role), Policy: policy.String(), Trusted: "operators", Session: 3600}
	if m.Cluster == "" { // A role's name is unique in its account, across regions.
		r.Name += "-" + m.Region
	}
	switch {
	case role == RoleRestore:
		r.Session = 4 * 3600
	case role == RoleBackup && m.Trust.Kind != TrustOperators:
		r.Trusted = "job"
	}
	return r
}

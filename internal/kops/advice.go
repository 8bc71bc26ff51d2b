package kops

import (
	"strings"

	"github.com/lifeboat/lifeboat/internal/text"
)

// UpdateCommand applies the cluster spec, unless Terraform manages the cluster.
const UpdateCommand = "kops update cluster --yes"

// Update returns the words that tell an operator to apply the cluster spec, for
// use after "run". Nothing in AWS says whether Terraform manages a cluster, and
// there `--yes` makes resources that Terraform does not know, so it gives both forms.
func Update(flags ...string) string {
	command := strings.Join(append([]string{"kops update cluster"}, flags...), " ")
	return "`" + command + " --yes` (with Terraform: `" + command + " --target terraform`, then `terraform apply`)"
}

// Roll returns the command that replaces every worker, and with apiServers the API servers that are no masters.
func Roll(cluster, state string, apiServers bool) string {
	words := []string{"kops", "rolling-update", "cluster", "--name", cluster}
	if state != "" {
		words = append(words, "--state", state)
	}
	roles := "node"
	if apiServers {
		roles = "apiserver,node"
	}
	return text.Line(append(words, "--instance-group-roles", roles, "--force", "--yes")...)
}

package kops

import "strings"

// Update returns the words that tell an operator to apply the cluster spec, for
// use after "run". Nothing in AWS says whether Terraform manages a cluster, and
// there `--yes` makes resources that Terraform does not know, so it gives both forms.
func Update(flags ...string) string {
	command := strings.Join(append([]string{"kops update cluster"}, flags...), " ")
	return "`" + command + " --yes` (with Terraform: `" + command + " --target terraform`, then `terraform apply`)"
}

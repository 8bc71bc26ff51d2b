package volumetags

import "strings"

// TerraformAddress returns the address that kops's Terraform target gives the
// volume with this Name tag.
func TerraformAddress(name string) string {
	address := strings.NewReplacer(".", "-", "/", "--", ":", "_").Replace(name)
	if address != "" && address[0] >= '0' && address[0] <= '9' {
		address = "ebs-" + address
	}
	return "aws_ebs_volume." + address
}

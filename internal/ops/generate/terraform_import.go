package generate

import (
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/volumes"
)

// importScript is what the script's template is filled in with.
type importScript struct {
	Date string
	Live []addressedVolume
	// Retired holds the old volumes of the members that have no live one.
	Retired []addressedVolume
}

type addressedVolume struct{ Address, Volume string }

// moduleCall is one step of a module's address: a name, and a key if the module has count or for_each.
const moduleCall = `module\.[\pL_][\pL\d_-]*(\[(\d+|"[^"\\\pC]*")\])?`

var moduleAddress = regexp.MustCompile(`^` + moduleCall + `(\.` + moduleCall + `)*$`)

// ModulePrefix returns what goes before the address of a resource in a module,
// which may be typed as NAME or as an address such as module.a.module.b["prod"].
func ModulePrefix(typed string) (string, error) {
	address := strings.TrimSuffix(strings.TrimSpace(typed), ".")
	if address == "" {
		return "", nil
	}
	if !strings.HasPrefix(address, "module.") {
		address = "module." + address
	}
	if !moduleAddress.MatchString(address) {
		return "", failure.Usage("%q is not the address of a Terraform module", typed).
			Next("Give what stands before aws_ebs_volume in `terraform state list`, such as module.kops.")
	}
	return address + ".", nil
}

// TerraformImport returns a shell script that points Terraform's state at the
// cluster's live volumes. prefix comes from ModulePrefix.
func TerraformImport(ctx context.Context, cluster volumes.Cluster, prefix string) (File, error) {
	inventory, err := volumes.Require(ctx, cluster)
	if err != nil {
		return File{}, err
	}
	script := importScript{Date: time.Now().UTC().Format(time.RFC3339)}
	for _, member := range inventory.Roster {
		address := prefix + volumetags.TerraformAddress(volumetags.VolumeName(member.Etcd, member.Name, cluster.Name))
		if err := refuseUnsettled(inventory, member); err != nil {
			return File{}, err
		}
		if live := inventory.Live(member); len(live) == 1 {
			script.Live = append(script.Live, addressedVolume{address, live[0].ID})
			continue
		}
		progress.Of(cluster, "generate").
			Warn("member %s has no live volume; unless its volume only lost its tags, the next apply makes a blank one", member)
		for _, v := range inventory.Volumes {
			if v.Member == member && v.Status == volumes.Retired {
				script.Retired = append(script.Retired, addressedVolume{address, v.ID})
			}
		}
	}
	return render("terraform-import-"+cluster.Name+".sh", "terraform-import.sh", script)
}

// refuseUnsettled refuses while it is not clear which volume a member will keep.
func refuseUnsettled(inventory *volumes.Inventory, member volumes.Member) error {
	if live := inventory.Live(member); len(live) > 1 {
		return failure.Refused("volumes %s and %s are both tagged as member %s", live[0].ID, live[1].ID, member).
			Next("`lifeboat doctor` says which one to untag. Then run this again.")
	}
	for _, v := range inventory.Volumes {
		if v.Member == member && v.Status == volumes.Staged && !journal.IsDrill(v.Run) {
			return failure.Refused("%s has staged volume %s for member %s and is not finished", v.Run, v.ID, member).
				Next("`lifeboat status` says how to finish or discard that run. Then run this again.")
		}
	}
	return nil
}

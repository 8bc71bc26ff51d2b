package generate

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/source/vault"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/volumes"
)

// runbook is what the runbook's templates are filled in with.
type runbook struct {
	volumes.Cluster
	Region, Date string
	// StoreURL is the cluster's own directory in lifeboat's store.
	StoreURL string
	// Context is the cluster's context in a kubeconfig.
	Context string
	Etcd    []runbookEtcd
	Members []runbookMember
	Masters []masters.Group
	// Others are the roles of the instances that must be replaced after a restore.
	Others string
	// Archives is the URL of the cluster's archives, or "" if none is known.
	Archives string
	// Appendix adds the steps for the AWS CLI.
	Appendix bool
}

type runbookEtcd struct {
	Name string
	// Late is how many members are not in the first quorum.
	Late int
	// Control is the URL of etcd-manager's control files, if they are in S3.
	Control string
}

const whileHealthy = "A runbook records a healthy cluster. Run `lifeboat doctor`, and generate the runbook once the cluster is fixed."

// RunbookOptions are the choices of a runbook.
type RunbookOptions struct {
	// Context is the cluster's context in a kubeconfig, or "" if it is named after the cluster.
	Context string
	// NoAppendix leaves out the steps for the AWS CLI.
	NoAppendix bool
}

// Runbook returns the cluster's disaster-recovery runbook, in Markdown.
func Runbook(ctx context.Context, cluster volumes.Cluster, options RunbookOptions) (File, error) {
	state, err := kops.Read(ctx, cluster.State, cluster.Name, cluster.AWS)
	if err != nil {
		return File{}, err
	}
	own, err := store.ForCluster(cluster.Name, cluster.State, cluster.Store, cluster.AWS)
	if err != nil {
		return File{}, err
	}
	r := &runbook{
		Cluster: cluster, Region: cluster.AWS.Region, Date: time.Now().UTC().Format(time.DateOnly),
		StoreURL: own.URL(""), Context: cmp.Or(options.Context, cluster.Name), Others: masters.RoleNode,
		Appendix: !options.NoAppendix,
	}
	if err := r.findMembers(ctx); err != nil {
		return File{}, err
	}
	if err := r.findGroups(ctx); err != nil {
		return File{}, err
	}
	if err := r.findEtcd(ctx, state); err != nil {
		return File{}, err
	}
	if pointer, _ := vault.Known(ctx, cluster); pointer != nil { // Without it the runbook says that none is known.
		r.Archives = pointer.URL
	}
	return render("runbook-"+cluster.Name+".md", "runbook.md", r, "byhand.md")
}

func (r *runbook) findMembers(ctx context.Context) error {
	inventory, err := volumes.Require(ctx, r.Cluster)
	if err != nil {
		return err
	}
	for _, member := range inventory.Roster {
		live := inventory.Live(member)
		if len(live) != 1 {
			return failure.Refused("member %s has %d live volumes", member, len(live)).Next(whileHealthy)
		}
		if !live[0].Mountable {
			return failure.Refused("no master can mount %s, the volume of member %s", live[0].ID, member).Next(whileHealthy)
		}
		r.Members = append(r.Members, newRunbookMember(live[0], r.Name, r.StoreURL))
	}
	return nil
}

func (r *runbook) findGroups(ctx context.Context) error {
	groups, err := masters.Of(r.Name, r.AWS).AllGroups(ctx)
	if err != nil {
		return err
	}
	for _, group := range groups {
		switch {
		case group.Role == masters.RoleMaster && group.Size.Desired == 0:
			return failure.Refused("the masters' group %s is at zero", group.Name).Next(whileHealthy)
		case group.Role == masters.RoleMaster:
			r.Masters = append(r.Masters, group)
		case group.Role == masters.RoleAPIServer:
			r.Others = masters.RoleAPIServer + "," + masters.RoleNode
		}
	}
	if len(r.Masters) == 0 {
		return failure.Refused("cluster %s has no autoscaling group of masters in %s", r.Name, r.Region).Next(whileHealthy)
	}
	return nil
}

func (r *runbook) findEtcd(ctx context.Context, state *kops.State) error {
	var names []string
	size := map[string]int{}
	for _, member := range r.Members {
		names = append(names, member.Etcd)
		size[member.Etcd]++
	}
	for _, name := range slices.Compact(names) {
		control, err := state.Control(ctx, name)
		if err != nil {
			return err
		}
		etcd := runbookEtcd{Name: name, Late: (size[name] - 1) / 2}
		if control.Managed && control.Store.Location().Bucket != "" {
			etcd.Control = control.Store.URL("control")
		}
		r.Etcd = append(r.Etcd, etcd)
	}
	return nil
}

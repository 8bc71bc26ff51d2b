package applications

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/restore"
)

func TestWorkloadsFailsOnlyForWhatTheRestoreLeft(t *testing.T) {
	play(t, func(w *world) {
		lost, later, detached := w.claim("lost"), w.claim("later"), w.claim("detached")
		set := w.take()
		w.unclaim("lost")
		w.restoreTroubled(restore.Options{Set: set})

		w.EC2.Detach(detached)
		w.EC2.Detach(later)
		w.EC2.Volumes.Delete(later)
		time.Sleep(time.Minute)
		equal(w, w.workloads(), map[string]string{lost: "fail", later: "warn", detached: "warn"})
	})
}

func TestARunWithoutTheAPISaysThatItLeftTheDisks(t *testing.T) {
	play(t, func(w *world) {
		lost, later := w.claim("lost"), w.claim("later")
		set, moved := w.moved()
		w.EC2.Detach(lost)
		w.EC2.Volumes.Delete(lost)
		plan, err := restore.Prepare(w.T.Context(), w.Target, restore.Options{Set: set, Access: restore.Access{CloudOnly: true}})
		w.Must(err)
		result, err := plan.Execute(w.T.Context())
		w.Must(err)
		skipped := lists.First(result.Checks, func(c restore.Check) bool { return c.ID == "workloads" })
		equal(w, skipped.Status, "skipped")
		w.says(strings.Join(result.Warnings, "\n"), "disks were not compared", "`lifeboat verify`")

		w.MustBeHealthy()
		w.EC2.Detach(later)
		w.EC2.Volumes.Delete(later)
		time.Sleep(time.Minute)
		equal(w, w.workloads(), map[string]string{lost: "fail", moved: "fail", later: "warn"})
	})
}

func TestTheDisksAreMendedThroughTrouble(t *testing.T) {
	for name, trouble := range map[string]func(*world){
		"of the API": func(w *world) {
			began := sync.OnceValue(time.Now)
			w.beforeVolumesAreListed(func() bool { return time.Since(began()) < time.Minute })
		},
		"of EC2": func(w *world) {
			inject := sync.OnceFunc(func() { w.Account.Inject(fakeaws.Fault{Action: "DescribeVolumes", Times: 20}) })
			w.beforeVolumesAreListed(func() bool {
				inject()
				return false
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(w *world) {
				set, disk := w.moved()
				w.EC2.Volumes.Edit(disk, unmount)
				trouble(w)

				w.MustRestore(restore.Options{Set: set})
				equal(w, w.disk(disk).State, "available")
			})
		})
	}
}

func TestARunThatCannotListTheVolumesIsLeftToResume(t *testing.T) {
	play(t, func(w *world) {
		set, disk := w.moved()
		w.EC2.Volumes.Edit(disk, unmount)
		w.beforeVolumesAreListed(func() bool { return true })

		result, err := w.Restore(restore.Options{Set: set})
		if err == nil || result.State == restore.Verified {
			w.T.Fatalf("got %s, %v", result.State, err)
		}
		w.says(told(err), "the pods' disks", "`lifeboat restore --resume --yes`")
		w.HangUp(nil)
		w.MustRestore(restore.Options{Set: set})
		equal(w, w.disk(disk).State, "available")
	})
}

func TestARunThatStopsSaysWhatHasLeftTheBin(t *testing.T) {
	for name, prepare := range map[string]func(*world) (source, volume string){
		"etcd's volume": func(w *world) (string, string) {
			volume := w.Volumes()[0]
			w.EC2.BinRules.Add(fakeaws.BinRule{ID: "EtcdVolumes", Days: 7, Tags: []fakeaws.BinTag{{Key: "Name", Value: volume.Tags["Name"]}}})
			w.take()
			w.MustCause("blank-volumes")
			w.Account.Inject(fakeaws.Fault{Action: "UpdateAutoScalingGroup", Code: "ValidationError"})
			return "recycle-bin", volume.ID
		},
		"a pod's disk": func(w *world) (string, string) {
			w.KeepDisks()
			disk := w.claim("data")
			set := w.take()
			w.unclaim("data")
			noTrial := func(c fakeaws.Call) bool { return c.Params["DryRun"] != "true" }
			w.Account.Inject(fakeaws.Fault{Action: "CreateVolume", Match: noTrial, Code: "InvalidParameterValue"})
			return set, disk
		},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(w *world) {
				source, volume := prepare(w)
				_, err := w.Restore(restore.Options{Set: source})
				equal(w, w.disk(volume).State, "available")
				if err == nil || errors.Is(err, failure.ErrRefused) || strings.Contains(told(err), "nothing") {
					w.T.Fatalf("got %v", err)
				}
				w.says(told(err), volume, "out of the Recycle Bin")

				w.Account.ClearFaults()
				w.MustRestore(restore.Options{Set: source})
			})
		})
	}
}

func TestNobodyIsToldToGiveUpADiskThatMayBeInTheBin(t *testing.T) {
	play(t, func(w *world) {
		w.KeepDisks()
		disk := w.claim("data")
		set := w.take()
		w.unclaim("data")
		w.Account.Deny("", "ec2:ListVolumesInRecycleBin")

		_, err := w.Restore(restore.Options{Set: set})
		w.says(told(err), "`aws ec2 restore-volume-from-recycle-bin --volume-id "+disk+"`")
	})
}

// told returns all that an error tells the operator.
func told(err error) string { return fmt.Sprint(err, failure.Steps(err)) }

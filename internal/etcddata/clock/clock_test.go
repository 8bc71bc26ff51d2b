package clock_test

import (
	"encoding/json"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"github.com/lifeboat/lifeboat/internal/etcddata/clock"
	"github.com/lifeboat/lifeboat/internal/etcddata/registry"
)

const (
	start    = 1_767_362_400
	leaseKey = registry.Prefix + "leases/kube-system/scheduler"
)

func at(second int64) time.Time { return time.Unix(start+second, 0) }

// busyCluster has the API server write every two seconds. In between are writes with no time,
// renewals by clients whose clocks are any way off, and now and then a managed field from the future.
func busyCluster(t *rapid.T) (c *clock.Clock, truth []int64) {
	var readings clock.Readings
	truth = []int64{0} // by revision
	write := func(second int64, stamps clock.Stamps) {
		readings.Updated(int64(len(truth)), clock.Stamps{}, stamps)
		truth = append(truth, second)
	}
	skew := rapid.Int64Range(-3600, 3600).Draw(t, "skew")
	for second := int64(0); second < 120; second += 2 {
		write(second, clock.Stamps{Changed: start + second})
		for range rapid.IntRange(0, 5).Draw(t, "others") {
			write(second+1, rapid.SampledFrom([]clock.Stamps{{}, {Renewed: start + second + skew}}).Draw(t, "stamps"))
		}
		if second%20 == 10 {
			write(second+1, clock.Stamps{Changed: start + second + rapid.Int64Range(10, 1e6).Draw(t, "ahead")})
		}
	}
	return readings.Fit(clock.Anchor{Revision: int64(len(truth) - 1), Time: at(120)}), truth
}

func TestATimeKeepsItsPromiseWhateverClientsWrite(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, truth := busyCluster(t)
		for second := int64(3); second <= 120; second++ {
			found := c.WrittenBy(at(second))
			if truth[found] > second || truth[found+1] <= second-10 {
				t.Fatalf("second %d gives a revision of second %d, and the next is of %d", second, truth[found], truth[found+1])
			}
		}
		for revision := int64(2); revision < int64(len(truth)); revision++ {
			point := c.Point(revision)
			if point.Time.Before(c.Point(revision-1).Time) || point.Time.Sub(at(truth[revision])).Abs() > point.Uncertainty+clock.Margin {
				t.Fatalf("%+v is of second %d", point, truth[revision])
			}
			if c.WrittenBy(point.Time) >= revision {
				t.Fatalf("going back to the time of %+v does not undo it", point)
			}
		}
	})
}

func TestATimeThatAWriteLeftAsItWasSaysNothing(t *testing.T) {
	var readings clock.Readings
	old := clock.Stamps{Created: start, Changed: start}
	readings.Created(2, old)
	readings.Updated(3, old, old)
	readings.Created(4, clock.Stamps{Created: start + 60, Changed: start + 9999})
	c := readings.Fit()
	if early, late := c.WrittenBy(at(30)), c.WrittenBy(at(70)); early != 2 || late != 4 {
		t.Errorf("got revisions %d and %d", early, late)
	}
}

func encodings(t testing.TB) (protobuf, asJSON []byte) {
	lease := coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{RenewTime: &metav1.MicroTime{Time: at(7)}}}
	lease.CreationTimestamp = metav1.NewTime(at(0))
	lease.ManagedFields = []metav1.ManagedFieldsEntry{{Time: new(metav1.NewTime(at(5)))}, {}}
	lease.DeletionTimestamp = new(metav1.NewTime(at(36)))
	lease.DeletionGracePeriodSeconds = new(int64(30))
	raw, err := lease.Marshal()
	if err == nil {
		raw, err = (&runtime.Unknown{Raw: raw}).Marshal()
	}
	if err == nil {
		asJSON, err = json.Marshal(lease)
	}
	if err != nil {
		t.Fatal(err)
	}
	return append([]byte(registry.ProtobufMagic), raw...), asJSON
}

func TestStampsAreReadFromBothEncodings(t *testing.T) {
	protobuf, asJSON := encodings(t)
	for _, value := range [][]byte{protobuf, asJSON} {
		want := clock.Stamps{Created: start, Changed: start + 6, Renewed: start + 7, Deleting: true}
		if got := clock.StampsOf(leaseKey, value); got != want {
			t.Errorf("got %+v from %q", got, value)
		}
	}
}

func FuzzStampsOf(f *testing.F) {
	protobuf, asJSON := encodings(f)
	f.Add(protobuf)
	f.Add(asJSON)
	f.Fuzz(func(t *testing.T, value []byte) {
		s := clock.StampsOf(leaseKey, value)
		if min(s.Created, s.Renewed) < 0 || s.Changed < s.Created || time.Unix(max(s.Changed, s.Renewed), 0).Year() > 2200 {
			t.Errorf("got %+v", s)
		}
	})
}

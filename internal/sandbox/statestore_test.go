package sandbox_test

import (
	"crypto/tls"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"sigs.k8s.io/yaml"

	"github.com/lifeboat/lifeboat/internal/sandbox"
)

func (o operator) readYAML(path string, into any) {
	o.t.Helper()
	out, err := s3.NewFromConfig(o.Config()).GetObject(o.t.Context(), &s3.GetObjectInput{Bucket: aws.String(sandbox.Bucket), Key: aws.String(o.Name + "/" + path)})
	o.check(err)
	defer out.Body.Close()
	body, err := io.ReadAll(out.Body)
	o.check(err)
	o.check(yaml.Unmarshal(body, into))
}

func TestTheStateStoreOfEachEra(t *testing.T) {
	for kops, want := range map[sandbox.Kops]struct {
		spec, ca, group string
		controlFiles    int
	}{
		sandbox.KopsProtokube:    {"cluster.spec", "ca", "master-us-east-1a", 0},
		sandbox.KopsMaster:       {"cluster-completed.spec", "kubernetes-ca", "master-us-east-1a", 4},
		sandbox.KopsControlPlane: {"cluster-completed.spec", "kubernetes-ca", "control-plane-us-east-1a", 4},
	} {
		modelled(t, sandbox.Spec{Kops: kops}, func(t *testing.T, o operator) {
			type member struct{ Name, InstanceGroup string }
			var cluster struct {
				Spec struct {
					EtcdClusters []struct{ EtcdMembers []member }
				}
			}
			o.readYAML(want.spec, &cluster)
			if !slices.Contains(cluster.Spec.EtcdClusters[1].EtcdMembers, member{"a", want.group}) {
				t.Errorf("kops %s: spec = %+v", kops, cluster)
			}
			var group struct{ Spec struct{ Role string } }
			if o.readYAML("instancegroup/"+want.group, &group); group.Spec.Role != "Master" {
				t.Errorf("kops %s: role = %q", kops, group.Spec.Role)
			}
			var keyset struct {
				Spec struct {
					Keys []struct{ PublicMaterial, PrivateMaterial []byte }
				}
			}
			o.readYAML("pki/private/"+want.ca+"/keyset.yaml", &keyset)
			_, err := tls.X509KeyPair(keyset.Spec.Keys[0].PublicMaterial, keyset.Spec.Keys[0].PrivateMaterial)
			o.check(err)
			control := 0
			for _, object := range o.Account.Objects(sandbox.Bucket, o.Name+"/backups/") {
				control += strings.Count(object.Key, "/control/")
			}
			if control != want.controlFiles {
				t.Errorf("kops %s: %d control files, want %d", kops, control, want.controlFiles)
			}
		})
	}
}

package cloud_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

func withAccount(t *testing.T, test func(*testing.T, *fakeaws.Account, *ec2.Client)) {
	synctest.Test(t, func(t *testing.T) {
		account := fakeaws.New(fakeaws.Settings{})
		defer account.Close()
		test(t, account, cloud.EC2(account.Config("AKIDTEST", "us-east-1")))
	})
}

func TestASilentCallIsTriedAgain(t *testing.T) {
	withAccount(t, func(t *testing.T, account *fakeaws.Account, client *ec2.Client) {
		account.Inject(fakeaws.Fault{Action: "DescribeVolumes", Times: 2, Hang: true})
		if _, err := cloud.Volumes(t.Context(), client); err != nil {
			t.Error(err)
		}
	})
}

func TestTheGateIsAskedBeforeEachAttemptAtAChangeAndNoRead(t *testing.T) {
	withAccount(t, func(t *testing.T, account *fakeaws.Account, client *ec2.Client) {
		id := account.Region("us-east-1").Volumes.Add(fakeaws.Volume{}).ID
		account.Inject(fakeaws.Fault{Action: "DeleteVolume", Times: 1, Code: "RequestLimitExceeded"})
		shut, asked := errors.New("shut"), 0
		ctx := cloud.WithGate(t.Context(), cloud.Gate{Limit: time.Second, Admit: func(context.Context) error {
			if asked++; asked > 1 {
				return shut
			}
			return nil
		}})
		_, err := client.DeleteVolume(ctx, &ec2.DeleteVolumeInput{VolumeId: &id})
		left, readErr := cloud.Volumes(ctx, client)
		if !errors.Is(err, shut) || asked != 2 || len(left) != 1 || readErr != nil {
			t.Errorf("error %v after %d questions; %d volumes, %v", err, asked, len(left), readErr)
		}
	})
}

func TestFiltersTakeWildcardsAsText(t *testing.T) {
	withAccount(t, func(t *testing.T, account *fakeaws.Account, client *ec2.Client) {
		for _, name := range []string{`a*?\`, `abc\`} {
			account.Region("us-east-1").Volumes.Add(fakeaws.Volume{Tags: fakeaws.Tags{"Name": name}})
		}
		if found, err := cloud.Volumes(t.Context(), client, cloud.Filter("tag:Name", `a*?\`)); len(found) != 1 || err != nil {
			t.Errorf("found %d, %v", len(found), err)
		}
	})
}

func TestErrorsAreBriefAndAdvised(t *testing.T) {
	withAccount(t, func(t *testing.T, account *fakeaws.Account, client *ec2.Client) {
		account.SetKeyState("AKIDTEST", fakeaws.KeyExpired)
		_, err := cloud.Volumes(t.Context(), client)
		if brief := cloud.Brief(err); !strings.HasPrefix(brief, "EC2 DescribeVolumes: RequestExpired") || !strings.Contains(cloud.Advice(err), "expired") {
			t.Errorf("%q, %q", brief, cloud.Advice(err))
		}
	})
}

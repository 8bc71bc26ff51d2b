package fakeaws_test

import (
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

func (w world) binned() (ids []string) {
	in := &ec2.ListVolumesInRecycleBinInput{MaxResults: new(int32(5))}
	for {
		page := must(w.ec2.ListVolumesInRecycleBin(ctx, in))
		for _, v := range page.Volumes {
			ids = append(ids, *v.VolumeId)
		}
		if in.NextToken = page.NextToken; in.NextToken == nil {
			return ids
		}
	}
}

func (w world) unbin(id string) (*ec2.RestoreVolumeFromRecycleBinOutput, error) {
	return w.ec2.RestoreVolumeFromRecycleBin(ctx, &ec2.RestoreVolumeFromRecycleBinInput{VolumeId: &id})
}

func (w world) deleted(tags fakeaws.Tags) string {
	id := w.Volumes.Add(fakeaws.Volume{Tags: tags}).ID
	must(w.deleteVolume(id))
	return id
}

func TestTheBinKeepsWhatARuleMatchesAtDeletion(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		keep := fakeaws.Tags{"keep": "yes"}
		early := w.deleted(keep)
		w.BinRules.Add(fakeaws.BinRule{Days: 1, Tags: []fakeaws.BinTag{{Key: "keep", Value: "yes"}}})
		w.BinRules.Add(fakeaws.BinRule{Days: 2, Exclude: []fakeaws.BinTag{{Key: "keep", Value: "no"}}})
		w.deleted(fakeaws.Tags{"keep": "no"})
		var kept []string
		for range 7 {
			kept = append(kept, w.deleted(keep))
		}
		w.equal(w.binned(), kept)
		w.equal(code(w.describeVolume(kept[0])), "InvalidVolume.NotFound")
		w.equal(code(w.unbin(early)), "InvalidVolume.NotFound")

		must(w.createTags(kept[0], "new", "tag"))
		must(w.unbin(kept[0]))
		w.equal(w.volume(kept[0]).Tags, fakeaws.Tags{"keep": "yes", "new": "tag"})
		w.equal(w.volume(kept[0]).State, "available")
		w.equal(code(w.unbin(kept[0])), "VolumeNotInRecycleBin")

		time.Sleep(47 * time.Hour)
		w.equal(w.binned(), kept[1:])
		time.Sleep(time.Hour)
		w.equal(w.binned(), []string{})
	})
}

func TestTheBinAsksIAM(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		w.BinRules.Add(fakeaws.BinRule{})
		ours, theirs := w.deleted(fakeaws.Tags{"owner": "us"}), w.deleted(nil)
		err := w.account.SetPolicy(user, []byte(`{"Version": "2012-10-17", "Statement": [{"Effect": "Allow",
			"Action": "ec2:RestoreVolumeFromRecycleBin", "Resource": "arn:aws:ec2:*:*:volume/*",
			"Condition": {"StringEquals": {"aws:ResourceTag/owner": "us"}}}]}`))
		w.equal(err, nil)
		w.equal(code(w.unbin(ours)), "")
		w.equal(code(w.unbin(theirs)), "UnauthorizedOperation")
		w.equal(code(w.ec2.ListVolumesInRecycleBin(ctx, nil)), "UnauthorizedOperation")
	})
}

func TestRulesAreMadeListedAndRead(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		ask := func(method, path, body string, status int, part string) {
			w.Helper()
			request, reply := httptest.NewRequestWithContext(ctx, method, path, strings.NewReader(body)), httptest.NewRecorder()
			request.Header.Set("Authorization", "Credential="+user+"/20260301/"+home+"/rbin/aws4_request")
			w.account.ServeHTTP(reply, request)
			if reply.Code != status || !strings.Contains(reply.Body.String(), part) {
				w.Errorf("%s %s: %d %s", method, path, reply.Code, reply.Body)
			}
		}
		const tags = `"ResourceTags":[{"ResourceTagKey":"keep","ResourceTagValue":"yes"}]`
		rule := func(days string) string {
			return `{"ResourceType":"EBS_VOLUME","RetentionPeriod":{"RetentionPeriodValue":` + days + `,"RetentionPeriodUnit":"DAYS"},` + tags + `}`
		}
		ask("POST", "/rules", rule("8"), 400, "1 to 7")
		ask("POST", "/rules", rule("3"), 201, `"Status":"available"`)
		id := w.BinRules.All()[0].ID
		ask("POST", "/list-rules", `{"ResourceType":"EBS_VOLUME"}`, 200, id)
		ask("GET", "/rules/"+id, "", 200, tags)
		ask("GET", "/rules/absent", "", 404, "does not exist")
		kept := w.deleted(fakeaws.Tags{"keep": "yes"})
		w.equal(w.binned(), []string{kept})
		w.account.Deny(user, "rbin:ListRules")
		ask("POST", "/list-rules", `{"ResourceType":"EBS_VOLUME"}`, 403, "rbin:ListRules")
	})
}

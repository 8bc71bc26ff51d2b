package fakeaws

import (
	"encoding/base64"
	"strings"
	"time"
)

var instanceKind = &kind[Instance]{
	table: func(r *Region) *Table[Instance] { return r.Instances },
	noun:  "instance ID", idParam: "InstanceId", prefix: "i-", set: "reservationSet", maxPage: 1000,
	missing: "InvalidInstanceID.NotFound", malformed: "InvalidInstanceID.Malformed",
	tags: func(i *Instance) Tags { return i.Tags },
	write: func(q *request, i *Instance) {
		q.out.text("reservationId", "r-"+strings.TrimPrefix(i.ID, "i-"))
		q.out.text("ownerId", AccountID)
		writeList(q.out, "instancesSet", "item", []*Instance{i}, q.writeInstance)
	},
	filters: map[string]field[Instance]{
		"instance-id":         one(func(i *Instance) string { return i.ID }),
		"instance-state-name": one(func(i *Instance) string { return i.State }),
		"image-id":            one(func(i *Instance) string { return i.ImageID }),
		"subnet-id":           one(func(i *Instance) string { return i.SubnetID }),
		"key-name":            one(func(i *Instance) string { return i.KeyName }),
		"availability-zone":   one(func(i *Instance) string { return i.Zone }),
		"private-ip-address":  one(func(i *Instance) string { return i.PrivateIP }),
	},
}

var stateCodes = map[string]int32{"running": 16, "shutting-down": 32, "terminated": 48, "stopping": 64, "stopped": 80}

func (q *request) writeInstance(i *Instance) {
	w := q.out
	w.text("instanceId", i.ID)
	w.text("imageId", i.ImageID)
	w.text("instanceType", i.Type)
	w.optional("keyName", i.KeyName)
	w.time("launchTime", i.Launched)
	w.element("instanceState", func() {
		w.number("code", stateCodes[i.State])
		w.text("name", i.State)
	})
	w.element("placement", func() { w.text("availabilityZone", i.Zone) })
	q.writeTags(i.Tags)
	if i.State == "terminated" {
		return
	}
	w.optional("privateIpAddress", i.PrivateIP)
	w.text("privateDnsName", "ip-"+strings.ReplaceAll(i.PrivateIP, ".", "-")+"."+i.Region+".compute.internal")
	w.optional("ipAddress", i.PublicIP)
	w.optional("subnetId", i.SubnetID)
	if subnet := q.region.Subnets.get(i.SubnetID); subnet != nil {
		w.optional("vpcId", subnet.VPC)
	}
	if i.Profile != "" {
		w.element("iamInstanceProfile", func() { w.text("arn", profileARN(i.Profile)) })
	}
	var attached []*Volume
	for v := range q.region.Volumes.allAt(q.asOf) {
		if v.Attachment.InstanceID == i.ID {
			attached = append(attached, v)
		}
	}
	writeList(w, "blockDeviceMapping", "item", attached, func(v *Volume) {
		w.text("deviceName", v.Attachment.Device)
		w.element("ebs", func() { writeAttachment(w, v.ID, v.Attachment) })
	})
}

func getConsoleOutput(q *request) error {
	i, err := instanceKind.target(q)
	if err != nil {
		return err
	}
	if err := q.permit(q.region.instanceAccess(i)); err != nil {
		return err
	}
	const kept = 64 << 10
	q.out.text("instanceId", i.ID)
	q.out.time("timestamp", time.Now())
	q.out.optional("output", encode(i.Console[max(0, len(i.Console)-kept):]))
	return nil
}

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

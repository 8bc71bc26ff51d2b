package main

import (
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

// etcdBinCommand works on etcd's volumes and the Recycle Bin:
//
//	etcd-bin rule          makes a rule that keeps them
//	etcd-bin destroy       deletes them, and makes no new ones
//	etcd-bin expire NAME   lets those expire whose Name starts so
//	etcd-bin no-twins      checks that no member ever had two volumes
func etcdBinCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 1, 2, "etcd-bin rule|destroy|expire NAME|no-twins")
	c := clusterOf(ts)
	switch args[0] {
	case "rule":
		rule := fakeaws.BinRule{ID: "EtcdVolumes", Days: 7}
		for _, v := range c.Volumes() {
			rule.Tags = append(rule.Tags, fakeaws.BinTag{Key: "Name", Value: v.Tags["Name"]})
		}
		c.EC2.BinRules.Add(rule)
	case "destroy":
		ts.Check(c.Replace(ts.Value(worldKey{}).(*world).t.Context(), c.MasterGroups, func() error {
			for _, v := range c.Volumes() {
				c.EC2.Volumes.Delete(v.ID)
			}
			return nil
		}))
	case "expire":
		for _, v := range c.EC2.Bin.All() {
			if strings.HasPrefix(v.Tags["Name"], args[1]) {
				c.EC2.Bin.Edit(v.ID, func(b *fakeaws.BinnedVolume) { b.Exits = time.Now() })
			}
		}
	case "no-twins":
		if twins := c.Duplicates(); len(twins) > 0 {
			ts.Fatalf("members had two volumes: %v", twins)
		}
	default:
		ts.Fatalf("etcd-bin cannot %s", args[0])
	}
}

package generate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/volumes"
)

// runbookMember is a member's volume, and the AWS CLI's arguments that replace
// it. They leave the same tags as a restore does, so lifeboat can carry on.
type runbookMember struct {
	volumes.Volume
	// final are the tags of a live volume. Of them, user are never changed.
	final, user     map[string]string
	staged, retired map[string]string
}

func newRunbookMember(volume volumes.Volume, cluster, storeURL string) runbookMember {
	mark := volumetags.Mark{Run: "by-hand", Etcd: volume.Etcd, Member: volume.Name}
	final := volumetags.Plain(volume.Tags)
	final[volumetags.Cluster] = cluster
	return runbookMember{
		Volume: volume, final: final, user: volumetags.User(final, cluster),
		staged: volumetags.Staged(final, cluster, storeURL, mark), retired: volumetags.Retired(final, cluster, mark),
	}
}

// Key returns the volume's KMS key as the AWS CLI prints it.
func (m runbookMember) Key() string { return cmp.Or(m.KMSKey, "None") }

// Address returns the volume's address in Terraform.
func (m runbookMember) Address() string { return volumetags.TerraformAddress(m.Tags[volumetags.Name]) }

// TagList returns the volume's tags for people to read.
func (m runbookMember) TagList() []string {
	keys := slices.Sorted(maps.Keys(m.final))
	return lists.Map(keys, func(key string) string { return fmt.Sprintf("%q = %q", key, m.final[key]) })
}

// Shape returns the arguments of create-volume that make a volume like this one.
func (m runbookMember) Shape() string {
	words := []string{"--availability-zone", m.Zone, "--volume-type", m.Type, "--size", fmt.Sprint(m.SizeGiB)}
	if m.IOPS > 0 && m.Type != "gp2" { // EC2 reports them for gp2 too, and refuses to be told them.
		words = append(words, "--iops", fmt.Sprint(m.IOPS))
	}
	if m.Throughput > 0 && m.Type == "gp3" {
		words = append(words, "--throughput", fmt.Sprint(m.Throughput))
	}
	if m.Encrypted {
		words = append(words, "--encrypted")
	}
	if m.KMSKey != "" {
		words = append(words, "--kms-key-id", m.KMSKey)
	}
	return text.Line(words...)
}

// Staging returns the value of create-volume's --tag-specifications.
func (m runbookMember) Staging() string {
	return text.Quote(`[{"ResourceType":"volume","Tags":` + tagJSON(m.staged) + `}]`)
}

// Retiring returns the lines that retire the volume $1.
func (m runbookMember) Retiring() []string { return m.lines(volumetags.Transition(m.retired, m.final)) }

// Releasing returns the lines that give the volume $1 every tag but the one
// that lets a master mount it. It may be a staged volume or a retired one.
func (m runbookMember) Releasing() []string {
	return m.lines(volumetags.Transition(volumetags.Held(m.final), m.staged, m.retired))
}

// Joining returns the line that gives the volume $1 that last tag.
func (m runbookMember) Joining() []string {
	return m.lines([]volumetags.Change{{Set: volumetags.Only(m.final,
		func(key string) bool { return key == volumetags.EtcdPrefix+m.Etcd })}})
}

func (m runbookMember) lines(changes []volumetags.Change) (lines []string) {
	for _, change := range changes {
		set := volumetags.Only(change.Set, func(key string) bool { _, user := m.user[key]; return !user })
		if len(set) > 0 {
			lines = append(lines, `aws ec2 create-tags --resources "$1" --tags `+text.Quote(tagJSON(set)))
		}
		if len(change.Delete) > 0 {
			keys := make([]cliTag, len(change.Delete))
			for i, key := range change.Delete {
				keys[i].Key = key
			}
			lines = append(lines, `aws ec2 delete-tags --resources "$1" --tags `+text.Quote(cliJSON(keys)))
		}
	}
	return lines
}

// cliTag is a tag for the AWS CLI, whose shorthand cannot carry every
// character. With no Value it stands for its key, whatever the value.
type cliTag struct {
	Key   string
	Value *string `json:",omitempty"`
}

func tagJSON(all map[string]string) string {
	var list []cliTag
	for _, key := range slices.Sorted(maps.Keys(all)) {
		list = append(list, cliTag{key, new(all[key])})
	}
	return cliJSON(list)
}

func cliJSON(list []cliTag) string {
	text, _ := json.Marshal(list) // Strings always have a JSON form.
	return string(text)
}

package fakeaws

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
)

func (r *Region) template(ref TemplateRef) *Template {
	if ref.ID != "" {
		return r.Templates.get(ref.ID)
	}
	for t := range r.Templates.all() {
		if t.Name == ref.Name {
			return t
		}
	}
	return nil
}

// version returns the number that a version's name stands for, and whether it exists.
func (t *Template) version(name string) (int, bool) {
	number := t.Default
	if name == "$Latest" {
		number = len(t.Versions)
	} else if name != "$Default" && name != "" {
		number, _ = strconv.Atoi(name) // what is not a number is no version
	}
	return number, number >= 1 && number <= len(t.Versions)
}

func describeTemplateVersions(q *request) error {
	ref := TemplateRef{ID: q.in.Text("LaunchTemplateId"), Name: q.in.Text("LaunchTemplateName")}
	t := q.region.template(ref)
	switch {
	case (ref.ID == "") == (ref.Name == ""):
		return errorf("InvalidParameterCombination", "Give the launch template's id or its name, but not both.")
	case t == nil && ref.ID != "":
		return errorf("InvalidLaunchTemplateId.NotFound", "The specified launch template, with template ID %s, does not exist.", ref.ID)
	case t == nil:
		return errorf("InvalidLaunchTemplateName.NotFoundException", "The specified launch template, with template name %s, does not exist.", ref.Name)
	}
	var numbers []int
	for _, name := range q.in.Texts("LaunchTemplateVersion") {
		number, ok := t.version(name)
		if !ok {
			return errorf("InvalidLaunchTemplateId.VersionNotFound", "Could not find launch template version %s for %s.", name, t.ID)
		}
		numbers = append(numbers, number)
	}
	if numbers == nil {
		for i := range slices.Backward(t.Versions) {
			numbers = append(numbers, i+1)
		}
	}
	w := q.out
	writeList(w, "launchTemplateVersionSet", "item", numbers, func(number int) {
		w.text("launchTemplateId", t.ID)
		w.text("launchTemplateName", t.Name)
		w.number("versionNumber", int32(number))
		w.boolean("defaultVersion", number == t.Default)
		w.time("createTime", t.Versions[number-1].Created)
		w.element("launchTemplateData", func() { q.writeLaunch(t.Versions[number-1]) })
	})
	return nil
}

func (q *request) writeLaunch(l Launch) {
	w := q.out
	if q.in.Bool("ResolveAlias") {
		l.ImageID = q.region.resolveImage(l.ImageID)
	}
	w.optional("imageId", l.ImageID)
	w.optional("instanceType", l.InstanceType)
	w.optional("keyName", l.KeyName)
	w.optional("userData", encode(l.UserData))
	if l.Profile != "" {
		w.element("iamInstanceProfile", func() { w.text("name", l.Profile) })
	}
	if l.GroupsOnInterface {
		w.element("networkInterfaceSet", func() {
			w.element("item", func() {
				w.number("deviceIndex", 0)
				w.texts("groupSet", "groupId", l.SecurityGroups)
			})
		})
	} else {
		w.texts("securityGroupIdSet", "item", l.SecurityGroups)
	}
	if len(l.Tags) > 0 {
		writeList(w, "tagSpecificationSet", "item", []Tags{l.Tags}, func(tags Tags) {
			w.text("resourceType", "instance")
			q.writeTags(tags)
		})
	}
}

var imageKind = &kind[Image]{
	table: func(r *Region) *Table[Image] { return r.Images },
	noun:  "image id", idParam: "ImageId", prefix: "ami-", set: "imagesSet", maxPage: 1000,
	missing: "InvalidAMIID.NotFound", malformed: "InvalidAMIID.Malformed",
	filters: map[string]field[Image]{
		"image-id": one(func(i *Image) string { return i.ID }),
		"name":     one(func(i *Image) string { return i.Name }),
		"state":    one(func(i *Image) string { return i.State }),
	},
	write: func(q *request, i *Image) {
		q.out.text("imageId", i.ID)
		q.out.text("name", cmp.Or(i.Name, strings.TrimPrefix(i.ID, "ami-")))
		q.out.text("imageState", i.State)
		q.out.time("deprecationTime", i.Deprecated)
	},
}

// describeImages leaves a deregistered image out in silence for as long as an
// instance uses it, and only then calls it not found.
func describeImages(q *request) error {
	ids := q.in.Texts("ImageId")
	for _, id := range ids {
		if image := q.region.Images.getAt(id, q.asOf); image != nil && image.State == "deregistered" && !q.region.runsImage(id) {
			return imageKind.notFound(id)
		}
	}
	return imageKind.describeIf(q, func(i *Image) bool {
		deprecated := !i.Deprecated.IsZero() && i.Deprecated.Before(time.Now())
		return i.State != "deregistered" &&
			(i.State != "disabled" || q.in.Bool("IncludeDisabled")) &&
			(!deprecated || len(ids) > 0 || q.in.Bool("IncludeDeprecated"))
	})
}

func (r *Region) runsImage(id string) bool {
	for i := range r.Instances.all() {
		if i.ImageID == id && i.State != "terminated" {
			return true
		}
	}
	return false
}

var keyPairKind = &kind[KeyPair]{
	table: func(r *Region) *Table[KeyPair] { return r.KeyPairs },
	noun:  "key pair", idParam: "KeyName", set: "keySet", missing: "InvalidKeyPair.NotFound",
	filters: map[string]field[KeyPair]{"key-name": one(func(k *KeyPair) string { return k.Name })},
	write:   func(q *request, k *KeyPair) { q.out.text("keyName", k.Name) },
}

package masters

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
)

// errNoTemplate means that what a group launches from is gone.
var errNoTemplate = errors.New("does not exist")

// Launch is what a group's next instance would be made from. Manifests store it.
type Launch struct {
	Group string `json:"group"`
	// Template names a launch template or a launch configuration.
	Template string `json:"template"`
	// Version is empty for a launch configuration.
	Version        string   `json:"version,omitempty"`
	Image          string   `json:"image"`
	InstanceType   string   `json:"instanceType,omitempty"`
	Profile        string   `json:"profile,omitempty"`
	KeyPair        string   `json:"keyPair,omitempty"`
	SecurityGroups []string `json:"securityGroups,omitempty"`
	// UserData is a digest of the boot script, which may hold secrets.
	UserData string `json:"userData,omitempty"`
	// Created is when the version or the configuration was made. It is not stored.
	Created time.Time `json:"-"`

	// settings is a digest of all that a template's version sets. It depends on the SDK, so it is not stored.
	settings string
}

// bootable is a Launch with what its user data tells nodeup, which no manifest stores.
type bootable struct {
	Launch
	// boot is nil if nodeup reads no config from the state store.
	boot *kops.Boot
}

// Launches returns what a group may launch: one Launch, and one more for each
// override of a mixed instances policy that brings its own template or image.
func (f *Fleet) Launches(ctx context.Context, g Group) ([]Launch, error) {
	found, err := f.bootables(ctx, g)
	return lists.Map(found, func(one bootable) Launch { return one.Launch }), err
}

func (f *Fleet) bootables(ctx context.Context, g Group) ([]bootable, error) {
	policy := g.source.MixedInstancesPolicy
	if policy == nil || policy.LaunchTemplate == nil {
		launch, err := f.plainLaunch(ctx, g)
		if err != nil {
			return nil, err
		}
		return []bootable{launch}, nil
	}
	base, err := f.fromTemplate(ctx, g.Name, policy.LaunchTemplate.LaunchTemplateSpecification)
	if err != nil {
		return nil, err
	}
	launches := []bootable{base}
	for _, override := range policy.LaunchTemplate.Overrides {
		launch := base
		if override.LaunchTemplateSpecification != nil {
			if launch, err = f.fromTemplate(ctx, g.Name, override.LaunchTemplateSpecification); err != nil {
				return nil, err
			}
		}
		launch.Image = cmp.Or(aws.ToString(override.ImageId), launch.Image)
		if len(launch.ChangesSince(base.Launch)) > 0 {
			launches = append(launches, launch)
		}
	}
	return launches, nil
}

// LaunchVersion returns one version of the launch template that a Launch names.
func (f *Fleet) LaunchVersion(ctx context.Context, launch Launch, version string) (Launch, error) {
	found, err := f.fromTemplate(ctx, launch.Group, &types.LaunchTemplateSpecification{LaunchTemplateName: &launch.Template, Version: &version})
	return found.Launch, err
}

func (f *Fleet) plainLaunch(ctx context.Context, g Group) (bootable, error) {
	name := aws.ToString(g.source.LaunchConfigurationName)
	if name == "" {
		return f.fromTemplate(ctx, g.Name, g.source.LaunchTemplate)
	}
	return f.fromConfiguration(ctx, g.Name, name)
}

func (f *Fleet) fromConfiguration(ctx context.Context, group, name string) (bootable, error) {
	pages := autoscaling.NewDescribeLaunchConfigurationsPaginator(f.scaling, &autoscaling.DescribeLaunchConfigurationsInput{LaunchConfigurationNames: []string{name}})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return bootable{}, err
		}
		if len(page.LaunchConfigurations) > 0 {
			c := page.LaunchConfigurations[0]
			launch := Launch{
				Group: group, Template: name, Image: aws.ToString(c.ImageId), InstanceType: aws.ToString(c.InstanceType),
				Profile: profileName(aws.ToString(c.IamInstanceProfile)), KeyPair: aws.ToString(c.KeyName),
				SecurityGroups: slices.Sorted(slices.Values(c.SecurityGroups)), UserData: digest(c.UserData), Created: aws.ToTime(c.CreatedTime),
			}
			return bootable{launch, bootOf(c.UserData)}, nil
		}
	}
	return bootable{}, fmt.Errorf("launch configuration %s %w", name, errNoTemplate)
}

func (f *Fleet) fromTemplate(ctx context.Context, group string, spec *types.LaunchTemplateSpecification) (bootable, error) {
	if spec == nil {
		return bootable{}, fmt.Errorf("the launch template of %s %w", group, errNoTemplate)
	}
	version := cmp.Or(aws.ToString(spec.Version), "$Default")
	input := &ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateId: spec.LaunchTemplateId, Versions: []string{version}, ResolveAlias: aws.Bool(true)}
	if aws.ToString(spec.LaunchTemplateId) == "" {
		input.LaunchTemplateId, input.LaunchTemplateName = nil, spec.LaunchTemplateName
	}
	pages := ec2.NewDescribeLaunchTemplateVersionsPaginator(f.ec2, input)
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if cloud.NotFound(err) {
			break
		} else if err != nil {
			return bootable{}, err
		}
		if len(page.LaunchTemplateVersions) == 0 || page.LaunchTemplateVersions[0].LaunchTemplateData == nil {
			continue
		}
		found := page.LaunchTemplateVersions[0]
		data := found.LaunchTemplateData
		launch := Launch{
			Group: group, Template: aws.ToString(found.LaunchTemplateName), Version: strconv.FormatInt(aws.ToInt64(found.VersionNumber), 10),
			Image: aws.ToString(data.ImageId), InstanceType: string(data.InstanceType), KeyPair: aws.ToString(data.KeyName),
			SecurityGroups: data.SecurityGroupIds, UserData: digest(data.UserData), Created: aws.ToTime(found.CreateTime),
		}
		settings, _ := json.Marshal(data) // It holds only plain values.
		launch.settings = digest(aws.String(string(settings)))
		if profile := data.IamInstanceProfile; profile != nil {
			launch.Profile = profileName(cmp.Or(aws.ToString(profile.Name), aws.ToString(profile.Arn)))
		}
		for _, card := range data.NetworkInterfaces {
			launch.SecurityGroups = append(launch.SecurityGroups, card.Groups...)
		}
		slices.Sort(launch.SecurityGroups)
		return bootable{launch, bootOf(data.UserData)}, nil
	}
	name := cmp.Or(aws.ToString(spec.LaunchTemplateName), aws.ToString(spec.LaunchTemplateId))
	return bootable{}, fmt.Errorf("version %s of launch template %s %w", version, name, errNoTemplate)
}

func bootOf(userData *string) *kops.Boot {
	script, _ := base64.StdEncoding.DecodeString(aws.ToString(userData)) // EC2 accepts nothing else
	return kops.ParseUserData(script)
}

// profileName accepts a name or an ARN.
func profileName(profile string) string { return profile[strings.LastIndex(profile, "/")+1:] }

func digest(userData *string) string {
	if aws.ToString(userData) == "" {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(*userData)))[:16]
}

// ChangesSince says, a phrase each, how l differs from an earlier Launch.
func (l Launch) ChangesSince(old Launch) []string {
	var changes []string
	for _, field := range []struct{ name, was, is string }{
		{"template", old.Template, l.Template},
		{"version", old.Version, l.Version},
		{"AMI", old.Image, l.Image},
		{"instance type", old.InstanceType, l.InstanceType},
		{"instance profile", old.Profile, l.Profile},
		{"key pair", old.KeyPair, l.KeyPair},
		{"security groups", strings.Join(old.SecurityGroups, ","), strings.Join(l.SecurityGroups, ",")},
	} {
		if field.was != field.is {
			changes = append(changes, fmt.Sprintf("%s %s is now %s", field.name, cmp.Or(field.was, "none"), cmp.Or(field.is, "none")))
		}
	}
	if old.UserData != l.UserData {
		changes = append(changes, "the user data changed")
	}
	return changes
}

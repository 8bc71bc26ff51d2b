{%- define "bin" %}

# The Recycle Bin keeps deleted disks, at their normal price. Keep this module out of the
# cluster's own Terraform state: `terraform destroy` could delete the rule before the volumes.

variable "recycle_bin_days" {
  description = "Days for which a deleted disk can come back, from 1 to 7."
  type        = number
  default     = {% .Bin.Days %}

  validation {
    condition     = contains([1, 2, 3, 4, 5, 6, 7], var.recycle_bin_days)
    error_message = "The Recycle Bin keeps a disk for 1 to 7 days."
  }
}

# "region" keeps those of every cluster in the region, and AWS refuses a sixth such rule.
{%- if not .AllClusters %}
# "cluster" goes by a tag that only disks made by the CSI driver 1.58 or newer have.
{%- end %}
variable "recycle_bin_pod_disks" {
  description = "Whose pods' disks the rule keeps."
  type        = string
  default     = "region"

  validation {
    condition     = contains(["region", {% if not .AllClusters %}"cluster", {% end %}"none"], var.recycle_bin_pod_disks)
    error_message = "Write region{% if not .AllClusters %}, cluster{% end %} or none."
  }
}

variable "recycle_bin_names" {
  description = "Name tags of the etcd volumes to keep{% if not .AllClusters %}, if they are not those of local.volume_names{% end %}."
  type        = list(string)
  default     = {% if .AllClusters %}[]{% else %}null{% end %}

  validation {
    condition     = try(length(var.recycle_bin_names), 0) < 50
    error_message = "AWS allows 50 tags in a rule, and one is for the pods' disks."
  }
}

locals {
{%- if not .AllClusters %}
  # For a cluster that lifeboat has not read, these are the names that `kops create cluster` usually gives.
  volume_names = try(local.found.volume_names, [
    for pair in setproduct({% list .Bin.Members %}, {% list .Bin.Etcd %}) :
    {% expression .Bin.Name %}
  ])
{% end %}
  recycle_bin_tags = concat(
    var.recycle_bin_pod_disks == "region" ? [{ key = {% hcl .Bin.DriverTag %}, value = "true" }] : [],
{%- if not .AllClusters %}
    var.recycle_bin_pod_disks == "cluster" ? [{ key = "ebs.csi.aws.com/cluster-name", value = var.cluster_name }] : [],
{%- end %}
    [for name in {% if .AllClusters %}var.recycle_bin_names{% else %}var.recycle_bin_names == null ? local.volume_names : var.recycle_bin_names{% end %} : { key = "Name", value = name }],
  )
}

resource "aws_rbin_rule" "disks" {
  # A rule with no tags would keep every root disk of the region.
  count         = length(local.recycle_bin_tags) > 0 ? 1 : 0
  region        = var.region
  description   = "lifeboat"
  resource_type = "EBS_VOLUME"
  tags          = var.tags

  retention_period {
    retention_period_unit  = "DAYS"
    retention_period_value = var.recycle_bin_days
  }

  dynamic "resource_tags" {
    for_each = local.recycle_bin_tags
    content {
      resource_tag_key   = resource_tags.value.key
      resource_tag_value = resource_tags.value.value
    }
  }
}
{%- end %}

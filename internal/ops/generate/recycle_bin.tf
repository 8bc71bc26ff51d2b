{%- define "bin" %}

# The Recycle Bin keeps deleted disks, at their normal price. Keep this module out of the
# cluster's own Terraform state: `terraform destroy` could delete the rule before the volumes.

variable "recycle_bin_days" {
  description = "Days for which a deleted disk can come back, from 1 to 7."
  type        = number
  default     = {% .Bin.Days %}
}

variable "recycle_bin_pod_disks" {
  description = "Whether the rule keeps the pods' disks. It keeps those of every cluster in the region, and AWS allows five such rules."
  type        = bool
  default     = true
}

variable "recycle_bin_names" {
  description = "Name tags of the etcd volumes to keep."
  type        = list(string)
{%- if .Bin.Names %}
  default = [
{%- range .Bin.Names %}
    {% hcl . %},
{%- end %}
  ]
{%- else %}
  default     = []
{%- end %}
}

locals {
  recycle_bin_tags = concat(
    var.recycle_bin_pod_disks ? [{ key = {% hcl .Bin.DriverTag %}, value = "true" }] : [],
    [for name in var.recycle_bin_names : { key = "Name", value = name }],
  )
}

resource "aws_rbin_rule" "disks" {
  # A rule with no tags would keep every root disk of the region.
  count         = length(local.recycle_bin_tags) > 0 ? 1 : 0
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

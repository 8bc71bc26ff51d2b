{%- define "variables" %}
{%- if not .AllClusters %}

variable "cluster_name" {
  description = "Name of the kops cluster. It need not exist yet."
  type        = string
{%- with .Cluster %}
  default     = {% hcl . %}
{%- end %}

  validation {
    condition     = can(regex({% hcl (.Pattern "cluster") %}, var.cluster_name))
    error_message = "A cluster's name looks like prod.example.com."
  }
}
{%- end %}

variable "region" {
  description = "Region of the cluster."
  type        = string
{%- with .Region %}
  default     = {% hcl . %}
{%- end %}

  validation {
    condition     = can(regex({% hcl (.Pattern "region") %}, var.region))
    error_message = "A region's name looks like us-east-1."
  }
}

variable "state_store" {
  description = "URL of the kops state store, as in --state."
  type        = string
{%- if or .State .AllClusters %}
  default     = {% hcl .State %}
{%- end %}

  validation {
    condition     = {% if .AllClusters %}var.state_store == "" || {% end %}can(regex({% hcl (.Pattern "store") %}, var.state_store))
    error_message = "Write it as s3://BUCKET or s3://BUCKET/PREFIX, with no *, ? or $."
  }
}

variable "store" {
  description = "URL of lifeboat's store, as in --store. With none, it is in the kops state store."
  type        = string
  default     = {% hcl .Store %}

  validation {
    condition     = var.store == "" || can(regex({% hcl (.Pattern "store") %}, var.store))
    error_message = "Write it as s3://BUCKET or s3://BUCKET/PREFIX, with no *, ? or $."
  }
}

variable "spec_stores" {
  description = "URLs of the stores that the cluster spec moves: configBase, keyStore, secretStore and each etcd's backupStore."
  type = object({
    config_base   = optional(string, "")
    key_store     = optional(string, "")
    secret_store  = optional(string, "")
    backup_stores = optional(list(string), [])
  })
  default = {}

  validation {
    condition     = alltrue([for url in compact(flatten(values(var.spec_stores))) : can(regex({% hcl (.Pattern "store") %}, url))])
    error_message = "Write each as s3://BUCKET or s3://BUCKET/PREFIX, with no *, ? or $."
  }
}

variable "kms_keys" {
  description = "ARNs of the customer-managed KMS keys of etcd's volumes, of the copies and of the stores. A default key for EBS counts too."
  type        = list(string)
  default     = {% list .Keys %}

  validation {
    condition     = alltrue([for key in var.kms_keys : can(regex({% hcl (.Pattern "key") %}, key))])
    error_message = "Write each as arn:aws:kms:REGION:ACCOUNT:key/ID. A policy cannot name an alias."
  }
}
{%- if .CopyTo %}

variable "copy_to" {
  description = "Regions that sets are copied to."
  type        = list(string)
  default     = {% list .CopyTo %}

  validation {
    condition     = length(var.copy_to) > 0 && alltrue([for region in var.copy_to : can(regex({% hcl (.Pattern "region") %}, region))])
    error_message = "Name at least one region, such as us-west-2."
  }
}
{%- end %}
{%- if eq .Trust.Kind "irsa" %}

variable "oidc_issuer" {
  description = "URL that issues the tokens of the CronJobs' service accounts. kops registers it with IAM when enableAWSOIDCProvider is true."
  type        = string
  default     = {% hcl .Trust.Issuer %}

  validation {
    condition     = var.oidc_issuer == "" || can(regex({% hcl (.Pattern "issuer") %}, var.oidc_issuer))
    error_message = "Write it as https://HOST or https://HOST/PATH."
  }
}
{%- end %}

variable "role_suffix" {
  description = "Ending for the roles' names, for when two clusters of the account would get the same: one name in two regions, or a.b and a-b."
  type        = string
  default     = ""

  validation {
    condition     = can(regex("^[A-Za-z0-9_-]{0,12}$", var.role_suffix))
    error_message = "Use at most 12 letters, digits, dashes and underscores."
  }
}

variable "operators" {
  description = "ARNs of the IAM users and roles that may assume the roles for people. With none, the account's own policies decide."
  type        = list(string)
  default     = []

  validation {
    condition     = alltrue([for arn in var.operators : can(regex({% hcl (.Pattern "principal") %}, arn))])
    error_message = "Write each as the ARN of an account, a user or a role, with no wildcard."
  }
}

variable "permissions_boundary" {
  description = "ARN of a policy that bounds every role."
  type        = string
  default     = null
}

variable "tags" {
  description = "Tags for every resource."
  type        = map(string)
  default     = {}
}
{%- end %}

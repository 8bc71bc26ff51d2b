# lifeboat's IAM roles for {% or .Cluster "every kops cluster" %} in {% .Region %}.
# Apply this directory, or call it as a module. The policies name the KMS keys,
# regions and buckets in use: run `lifeboat generate terraform` again when those change.

terraform {
  required_version = ">= {% if .Archives %}1.5{% else %}1.0{% end %}"
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = ">= {% if .Bin %}6.25{% else %}4.0{% end %}"
    }
  }
}

variable "operators" {
  description = "ARNs of the IAM users and roles that may assume the roles for people. With none, the account's own policies decide."
  type        = list(string)
  default     = []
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

data "aws_caller_identity" "this" {}

data "aws_partition" "this" {}
{%- if eq .Trust.Kind "irsa" %}

# kops creates it when serviceAccountIssuerDiscovery.enableAWSOIDCProvider is true.
data "aws_iam_openid_connect_provider" "cluster" {
  url = {% hcl .Trust.Issuer %}
}
{%- end %}

locals {
  account = "arn:${data.aws_partition.this.partition}:iam::${data.aws_caller_identity.this.account_id}:root"

  trust_operators = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { AWS = coalescelist(var.operators, [local.account]) }
    }]
  })
{%- if eq .Trust.Kind "instance-profile" %}

  trust_job = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { Service = "ec2.${data.aws_partition.this.dns_suffix}" }
    }]
  })
{%- else if eq .Trust.Kind "irsa" %}

  trust_job = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRoleWithWebIdentity"
      Principal = { Federated = data.aws_iam_openid_connect_provider.cluster.arn }
      Condition = {
        StringEquals = {
          {% hcl (print .Trust.Provider ":aud") %} = "amazonaws.com"
          {% hcl (print .Trust.Provider ":sub") %} = [
{%- range .ServiceAccounts %}
            {% hcl . %},
{%- end %}
          ]
        }
      }
    }]
  })
{%- end %}
}
{%- range .Roles %}

resource "aws_iam_role" "{% .Role %}" {
  name                 = {% hcl .Name %}
  assume_role_policy   = local.trust_{% .Trusted %}
  max_session_duration = {% .Session %}
  permissions_boundary = var.permissions_boundary
  tags                 = var.tags
}

resource "aws_iam_role_policy" "{% .Role %}" {
  name   = "lifeboat"
  role   = aws_iam_role.{% .Role %}.id
  policy = {% heredoc .Policy %}
}

output "{% .Role %}_role_arn" {
  value = aws_iam_role.{% .Role %}.arn
}
{%- end %}
{%- if eq .Trust.Kind "instance-profile" %}

resource "aws_iam_instance_profile" "backup" {
  name = aws_iam_role.backup.name
  role = aws_iam_role.backup.name
  tags = var.tags
}

output "backup_instance_profile" {
  value = aws_iam_instance_profile.backup.name
}
{%- end %}
{%- if .Bin %}{% template "bin" . %}{% end %}
{%- if .Archives %}{% template "archives" . %}{% end %}

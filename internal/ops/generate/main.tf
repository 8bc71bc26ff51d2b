{%- if .Fleet -%}
# lifeboat's IAM roles for one kops cluster. Call this directory as a module, once for each cluster.
{%- else if .AllClusters -%}
# lifeboat's IAM roles for every kops cluster in a region. Apply this directory, or call it as a module.
{%- else -%}
# lifeboat's IAM roles for one kops cluster, by default {% .Cluster %}.
# Apply this directory, or call it as a module, once for each cluster.
{%- end %}
# Run `lifeboat generate terraform` again after each upgrade of lifeboat{% if not .Fleet %}, and when keys or members change{% end %}.

terraform {
  required_version = ">= 1.5"
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = ">= {% if .Bin %}6.25{% else %}4.0{% end %}"
{%- if and .Fleet .Archives %}

      configuration_aliases = [aws.archives]
{%- end %}
    }
  }
}
{%- template "variables" . %}

data "aws_caller_identity" "this" {}

data "aws_partition" "this" {}

locals {
  partition = data.aws_partition.this.partition
  iam       = "arn:${local.partition}:iam::${data.aws_caller_identity.this.account_id}"

  # Roles are named as the generated jobs are: with at most 52 characters, and a digest if the cluster's name loses more than its dots.
  full_names = {
    for word in ["backup", "restore", "read"{% range .Jobs %}, {% hcl . %}{% end %}] :
    word => "lifeboat-${word}{% if not .AllClusters %}-${var.cluster_name}{% end %}"
  }
  tidy_names = { for word, name in local.full_names : word => replace(lower(name), "/[^a-z0-9]+/", "-") }
  names = {
    for word, name in local.tidy_names : word => (
      length(name) <= 52 && name == replace(local.full_names[word], ".", "-") ?
      name : "${trimsuffix(substr(name, 0, 43), "-")}-${substr(sha256(local.full_names[word]), 0, 8)}"
    )
  }

  trust_operators = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { AWS = coalescelist(var.operators, ["${local.iam}:root"]) }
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

  issuer = trimsuffix(trimprefix(var.oidc_issuer != "" ? var.oidc_issuer : try(local.found.oidc_issuer[0], ""), "https://"), "/")

  trust_job = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRoleWithWebIdentity"
      Principal = { Federated = "${local.iam}:oidc-provider/${local.issuer}" }
      Condition = {
        StringEquals = {
          "${local.issuer}:aud" = "amazonaws.com"
          "${local.issuer}:sub" = [
{%- range .Jobs %}
            "system:serviceaccount:{% $.Trust.Namespace %}:${local.names[{% hcl . %}]}",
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
  name                 = "${local.names.{% .Role %}}{% if $.AllClusters %}-${var.region}{% end %}${var.role_suffix}"
  assume_role_policy   = local.trust_{% .Trusted %}
  max_session_duration = {% .Session %}
  permissions_boundary = var.permissions_boundary
  tags                 = var.tags
{%- if and (eq .Role "backup") (eq $.Trust.Kind "irsa") %}

  lifecycle {
    precondition {
      condition     = local.issuer != ""
      error_message = "Set oidc_issuer to the URL that issues this cluster's service account tokens."
    }
  }
{%- end %}
}

resource "aws_iam_role_policy" "{% .Role %}" {
  name   = "lifeboat"
  role   = aws_iam_role.{% .Role %}.id
  policy = local.policies.{% .Role %}

  lifecycle {
    precondition {
      condition     = local.store_is_apart
      error_message = "lifeboat's store would be mixed with kops's files, so the role could read the cluster's keys. Set store to another bucket or prefix."
    }
  }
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
{%- template "policies" . %}

{%- define "archives" %}

# The bucket for archives belongs in another account and another region. Whoever
# can apply this file holds both accounts, so keep those credentials apart from the cluster's.

variable "archive_bucket" {
  description = "Name of the bucket to make. {% if .AllClusters %}With none, it is {% .Archives.Name %}.{% else %}A bucket has one policy, so no two clusters can share one. With none, see local.archive_bucket.{% end %}"
  type        = string
  default     = ""

  validation {
    condition     = can(regex("^[a-z0-9.-]*$", var.archive_bucket))
    error_message = "A bucket's name has only lower-case letters, digits, dots and dashes."
  }
}
{%- if not .Fleet %}

variable "archive_profile" {
  description = "AWS profile of the account that keeps the archives. It should not be the cluster's account."
  type        = string
}

variable "archive_region" {
  description = "Region of the bucket for archives."
  type        = string
{%- with .Archives.Region %}
  default     = {% hcl . %}
{%- end %}
}

# A module with a provider of its own cannot take for_each. That of `lifeboat generate terraform --fleet` can.
provider "aws" {
  alias   = "archives"
  profile = var.archive_profile
  region  = var.archive_region
}
{%- end %}

variable "archive_lock_days" {
  description = "Days for which nobody, not even the account's root user, can delete an archive. A job's own --lock can only lengthen that."
  type        = number
  default     = {% .Archives.LockDays %}
}

variable "archive_keep_days" {
  description = "Days after which an archive expires, even if it is the last one."
  type        = number
  default     = {% .Archives.KeepDays %}
}

variable "archive_readers" {
  description = "ARNs of further users and roles that may download archives, such as those of an account to recover into."
  type        = list(string)
  default     = []

  validation {
    condition     = alltrue([for arn in var.archive_readers : can(regex({% hcl (.Pattern "principal") %}, arn))])
    error_message = "Write each as the ARN of an account, a user or a role, with no wildcard."
  }
}

locals {
  archive_bucket = coalesce(
    var.archive_bucket,
{%- if .AllClusters %}
    {% hcl .Archives.Name %},
{%- else %}
{%- with .Cluster %}
    var.cluster_name == {% hcl . %} ? {% hcl $.Archives.Name %} : "",
{%- end %}
    format("%s-%s", {% hcl .Archives.Name %}, replace(lower(var.cluster_name), "/[^a-z0-9]+/", "-")),
{%- end %}
  )
}

data "aws_caller_identity" "archives" {
  provider = aws.archives
}

check "archives_are_in_another_account" {
  assert {
    condition     = data.aws_caller_identity.archives.account_id != data.aws_caller_identity.this.account_id
    error_message = "The archives are in the cluster's own account, and are lost with it. {% if .Fleet %}Give the provider aws.archives another account.{% else %}Set archive_profile.{% end %}"
  }
}

resource "aws_s3_bucket" "archives" {
  provider            = aws.archives
  bucket              = local.archive_bucket
  object_lock_enabled = true
  tags                = var.tags

  lifecycle {
    precondition {
      condition     = length(local.archive_bucket) <= 63
      error_message = "The bucket's name would have more than 63 characters. Set archive_bucket."
    }
    precondition {
      condition     = !contains([for dir in concat(local.store, local.of_kops) : split("/", dir)[0]], local.archive_bucket)
      error_message = "That bucket is in use for the cluster. Set archive_bucket to a new name."
    }
  }
}

resource "aws_s3_bucket_public_access_block" "archives" {
  provider                = aws.archives
  bucket                  = aws_s3_bucket.archives.id
  block_public_acls       = true
  block_public_policy     = true
  ignore_public_acls      = true
  restrict_public_buckets = true
}

resource "aws_s3_bucket_object_lock_configuration" "archives" {
  provider = aws.archives
  bucket   = aws_s3_bucket.archives.id

  rule {
    default_retention {
      mode = "COMPLIANCE"
      days = var.archive_lock_days
    }
  }
}

resource "aws_s3_bucket_lifecycle_configuration" "archives" {
  provider = aws.archives
  bucket   = aws_s3_bucket.archives.id

  rule {
    id     = "expire-archives"
    status = "Enabled"
    filter {
      prefix = {% expression .ArchivePrefix %}
    }
    expiration {
      days = var.archive_keep_days
    }
    noncurrent_version_expiration {
      noncurrent_days = 1
    }
    abort_incomplete_multipart_upload {
      days_after_initiation = 1
    }
  }

  lifecycle {
    precondition {
      condition     = var.archive_keep_days > var.archive_lock_days
      error_message = "archive_keep_days must be more than archive_lock_days."
    }
  }
}

locals {
  archive_files   = format("%s%s", aws_s3_bucket.archives.arn, {% expression .ArchiveFiles %})
  archive_writers = [{% .Archives.Writers %}]
  archive_readers = concat([{% .Archives.Readers %}], var.archive_readers)
}

resource "aws_s3_bucket_policy" "archives" {
  provider = aws.archives
  bucket   = aws_s3_bucket_public_access_block.archives.bucket
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      {
        Sid       = "List"
        Effect    = "Allow"
        Principal = { AWS = distinct(concat(local.archive_writers, local.archive_readers)) }
        Action    = ["s3:GetBucketObjectLockConfiguration", "s3:ListBucket", "s3:ListBucketVersions"]
        Resource  = aws_s3_bucket.archives.arn
      },
      {
        Sid       = "Write"
        Effect    = "Allow"
        Principal = { AWS = local.archive_writers }
        Action    = ["s3:AbortMultipartUpload", "s3:GetObjectRetention", "s3:PutObject", "s3:PutObjectRetention"]
        Resource  = local.archive_files
      },
      {
        Sid       = "ReadIndexes"
        Effect    = "Allow"
        Principal = { AWS = local.archive_writers }
        Action    = ["s3:GetObject", "s3:GetObjectVersion"]
        Resource  = "${local.archive_files}.index.json"
      },
      {
        Sid       = "ReadArchives"
        Effect    = "Allow"
        Principal = { AWS = local.archive_readers }
        Action    = ["s3:GetObject", "s3:GetObjectRetention", "s3:GetObjectVersion"]
        Resource  = local.archive_files
      },
      {
        Sid       = "NeverOverwrite"
        Effect    = "Deny"
        Principal = "*"
        Action    = "s3:PutObject"
        Resource  = local.archive_files
        Condition = {
          Null = { "s3:if-none-match" = "true" }
          Bool = { "s3:ObjectCreationOperation" = "true" }
        }
      },
      {
        # Otherwise an intruder could fill the bucket with files that nobody can delete for a century.
        Sid       = "NoLockPastExpiry"
        Effect    = "Deny"
        Principal = "*"
        Action    = "s3:PutObjectRetention"
        Resource  = local.archive_files
        Condition = { NumericGreaterThan = { "s3:object-lock-remaining-retention-days" = var.archive_keep_days } }
      },
      {
        Sid       = "OnlyTLS"
        Effect    = "Deny"
        Principal = "*"
        Action    = "s3:*"
        Resource  = [aws_s3_bucket.archives.arn, "${aws_s3_bucket.archives.arn}/*"]
        Condition = { Bool = { "aws:SecureTransport" = "false" } }
      },
    ]
  })
}

output "archive_bucket" {
  value = aws_s3_bucket.archives.bucket
}
{%- end %}

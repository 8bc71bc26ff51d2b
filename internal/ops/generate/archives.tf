{%- define "archives" %}

# The bucket for archives belongs in another account and another region. Whoever
# can apply this file holds both accounts, so keep those credentials apart from the cluster's.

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
}

provider "aws" {
  alias   = "archives"
  profile = var.archive_profile
  region  = var.archive_region
}

data "aws_caller_identity" "archives" {
  provider = aws.archives
}

check "archives_are_in_another_account" {
  assert {
    condition     = data.aws_caller_identity.archives.account_id != data.aws_caller_identity.this.account_id
    error_message = "The archives are in the cluster's own account, and are lost with it. Set archive_profile."
  }
}

resource "aws_s3_bucket" "archives" {
  provider            = aws.archives
  bucket              = {% hcl .Archives.Name %}
  object_lock_enabled = true
  tags                = var.tags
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
      prefix = {% hcl .Archives.Prefix %}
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
  archive_files   = format("%s%s", aws_s3_bucket.archives.arn, {% hcl .Archives.Files %})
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

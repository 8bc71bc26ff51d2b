APIServerConfig:
  API: {}
  ClusterDNSDomain: cluster.local
  EncryptionConfigSecretHash: igaQkdghd4UunN2rYgQBZy_zpfTDfBLNoNRMQbkCqeo=
  KubeAPIServer:
    allowPrivileged: true
    anonymousAuth: false
    apiAudiences:
    - kubernetes.svc.default
    apiServerCount: 1
    authorizationMode: Node,RBAC
    bindAddress: 0.0.0.0
    enableAdmissionPlugins:
    - DefaultStorageClass
    - DefaultTolerationSeconds
    - LimitRanger
    - MutatingAdmissionWebhook
    - NamespaceLifecycle
    - NodeRestriction
    - ResourceQuota
    - RuntimeClass
    - ServiceAccount
    - ValidatingAdmissionPolicy
    - ValidatingAdmissionWebhook
    etcdServers:
    - https://127.0.0.1:4001
    etcdServersOverrides:
    - /events#https://127.0.0.1:4002
    image: registry.k8s.io/kube-apiserver:v1.34.3
    kubeletPreferredAddressTypes:
    - InternalIP
    - Hostname
    - ExternalIP
    logLevel: 2
    requestheaderAllowedNames:
    - aggregator
    requestheaderExtraHeaderPrefixes:
    - X-Remote-Extra-
    requestheaderGroupHeaders:
    - X-Remote-Group
    requestheaderUsernameHeaders:
    - X-Remote-User
    securePort: 443
    serviceAccountIssuer: https://api.internal.prod1.k8s.local
    serviceAccountJWKSURI: https://api.internal.prod1.k8s.local/openid/v1/jwks
    serviceClusterIPRange: 100.64.0.0/13
    storageBackend: etcd3
  ServiceAccountPublicKeys: |
    -----BEGIN RSA PUBLIC KEY-----
    MIIBIjANBgkqhkiG9w0BAQEFAAOCAQ8AMIIBCgKCAQEA4InkqYh5IfbXzzv1rnve
    XWjVGj6JH+Z27rJuqfzxs5x3VSGbxnStWJVZ6p4a3UUKYe1Fi/pMXondY3hqgAZ3
    c0bPYKZm4LEvwbS4kDFQYoK+EI3p48Vs6RbNMO2Uld8teE/cgDUmHBpqkwtPoMHh
    cQWaIbt01y/NXSbsjWNlt6f4VHQ4abKoy/ZOZBYIYZoihTZBHG6ark0aXUOYLBlv
    JQE+Q1AYvBSp49Rko0molbNhpe9Z9IMmSztrjQ4YHuzM/WT8omryS/SndTXVtDa4
    KHKA+keMuK6ohdDluClYVa2Iy5tTfTBCcDsezlDhQj6r8F9E0lHmg8CFDDfvAqFq
    mwIDAQAB
    -----END RSA PUBLIC KEY-----
Assets:
  amd64:
  - 0e759f40bbc717c05227ae3994b77786f58f59ffa0137a34958c6b26fa5bcbbd@http://127.0.0.1:8099/release/v1.34.3/bin/linux/amd64/kubelet
  - ab60ca5f0fd60c1eb81b52909e67060e3ba0bd27e55a8ac147cbc2172ff14212@http://127.0.0.1:8099/release/v1.34.3/bin/linux/amd64/kubectl
  - 7644623e4ec9ad443ab352a8a5800a5180ee28741288be805286ba72bb8e7164@http://127.0.0.1:8099/binaries/cloud-provider-aws/v1.31.7/linux/amd64/ecr-credential-provider-linux-amd64
  - 62e77f6294e432dca5b56ad7e7d6085b5bbb526ebba0a51d832714f9b04cfdfd@http://127.0.0.1:8099/containerd/containerd/releases/download/v2.2.4/containerd-2.2.4-linux-amd64.tar.gz
  - 66fa8390be8fb3b23dfbb60c767368bb5b51f1acfa88692bbff1a82953d4d9e9@http://127.0.0.1:8099/opencontainers/runc/releases/download/v1.3.5/runc.amd64
  - aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa@http://127.0.0.1:8099/kops/1.36.2/linux/amd64/protokube
  arm64:
  - 765b740e3ad9c590852652a2623424ec60e2dddce2c6280d7f042f56c8c98619@http://127.0.0.1:8099/release/v1.34.3/bin/linux/arm64/kubelet
  - 46913a7aa0327f6cc2e1cc2775d53c4a2af5e52f7fd8dacbfbfd098e757f19e9@http://127.0.0.1:8099/release/v1.34.3/bin/linux/arm64/kubectl
  - 1980e3a038cb16da48a137743b31fb81de6c0b59fa06c206c2bc20ce0a52f849@http://127.0.0.1:8099/binaries/cloud-provider-aws/v1.31.7/linux/arm64/ecr-credential-provider-linux-arm64
  - d0897c8e27c96a7b7d4c73e9b278ea9f559dda619d497d88b323a528bd1412c3@http://127.0.0.1:8099/containerd/containerd/releases/download/v2.2.4/containerd-2.2.4-linux-arm64.tar.gz
  - bd843d75a788e612c9df286b1fa519a44fcbb7a7b8d01e2268431433cc7c718c@http://127.0.0.1:8099/opencontainers/runc/releases/download/v1.3.5/runc.arm64
  - aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa@http://127.0.0.1:8099/kops/1.36.2/linux/arm64/protokube
CAs:
  apiserver-aggregator-ca: |
    -----BEGIN CERTIFICATE-----
    MIIDDDCCAfSgAwIBAgIMGPSbp2EU6+cQyNU5MA0GCSqGSIb3DQEBCwUAMCIxIDAe
    BgNVBAMTF2FwaXNlcnZlci1hZ2dyZWdhdG9yLWNhMB4XDTI2MTIyMzIxMTQ1NVoX
    DTM2MTIyMjIxMTQ1NVowIjEgMB4GA1UEAxMXYXBpc2VydmVyLWFnZ3JlZ2F0b3It
    Y2EwggEiMA0GCSqGSIb3DQEBAQUAA4IBDwAwggEKAoIBAQDChDtD7W/gUXzEOSr2
    aUzPL8gsyg4KYKkWWTn/xWLZa6IEUKa33GugU7gJrRwNKOTtNaCdO8kzhuqqBUGM
    cEvIQxzAZqPDzMM2ZzVx8wiqmjTHtQVaPkhcFw/3V5Tm+5Iyz7lViZpYCeon3QW/
    QxVMOyWsoTU1ErccVPuI3R1xstU8JHZBUEPQr5ZrbVNSnE3MGn/Loz2UzlO5HAlw
    DmllVWrOoEhoVHpUQjbttuLmmSOSehJapkb8NeMwvPnWN+Y89uo0KM/0xQLC5/8u
    axI/hlq/XUJ1wOhxMpSlVC16x6MQKXSjf97D1Fgtrj+hi77KrYIBi7Srjbv9zRBo
    6pwVAgMBAAGjQjBAMA4GA1UdDwEB/wQEAwIBBjAPBgNVHRMBAf8EBTADAQH/MB0G
    A1UdDgQWBBT8DFToK+wTB95v8w1gUl68vgaHADANBgkqhkiG9w0BAQsFAAOCAQEA
    IC7gDa+kQ39Rqu57o2c9gqc7Dth3UmE2dDl273Jjnax3RXiyO2rDXZvSjJpEMUhB
    wPyE3xnR/odnXZGy4CpqPhsC/JENt4pGGQsiGa/cy+OHttwN5odrjgojeV792OUU
    j1r54E5BYiUWlKwzZnu+yYQfyitn2u/2kxBjor+ks54C0x+TDr6ifhGKSmRbGnhF
    ZK5QCNYhB6R4l168712F0urDHA84FyA8+8n6VsekIT1Jrq1619wKuBcOM2Lox8Yy
    +GM6/DDkQ33JOR9aa93Z/WtZC0uqOZlm+J/ltda3DV7mCNx6EEx8gyklb6+B3w7P
    drAgyHA9wPlcZ31GHrFYmA==
    -----END CERTIFICATE-----
  etcd-clients-ca: |
    -----BEGIN CERTIFICATE-----
    MIIC/DCCAeSgAwIBAgIMGPSbp2dNarobWEQdMA0GCSqGSIb3DQEBCwUAMBoxGDAW
    BgNVBAMTD2V0Y2QtY2xpZW50cy1jYTAeFw0yNjEyMjMyMTE0NTVaFw0zNjEyMjIy
    MTE0NTVaMBoxGDAWBgNVBAMTD2V0Y2QtY2xpZW50cy1jYTCCASIwDQYJKoZIhvcN
    AQEBBQADggEPADCCAQoCggEBALAkcpoahKHvSGrwCbDTrXZGMmK5i0KzjGI5OfhL
    FgVjow8lQBKGJ6PBWYAjMkGj4fBceDA7+cfuWgJzxHCF3SWUr6X3NtLwqyHS0LNu
    Zv21ttgiyJJInTmLtap6FkgxQAA6tPjTEtx5kVCZcDSV8JBVrfF0iAv8RXwhhPbw
    ke2dxUwCloL3PSLiUR6EEHJk99mbN/wW2UnCEjCyVoiYvLH6E6A8m4wmg27okfqE
    nC5qv5PB+aLWNa+U/vtIi37druYEMf42Jt4XTE+m6Enksw9xgFKHqcAyO3VELXdI
    xH4vSr36tdRNFoGxg4/xUSR2l0OZz4U5BUfswydpBpGanZ0CAwEAAaNCMEAwDgYD
    VR0PAQH/BAQDAgEGMA8GA1UdEwEB/wQFMAMBAf8wHQYDVR0OBBYEFHA79YZkXatZ
    FGayDca09WUPE6+0MA0GCSqGSIb3DQEBCwUAA4IBAQBhYa/SWrTQ1oujLuMNwi/x
    l0zDbJGKgH9Oi3LqZdcJj4y25XIRctN1XiU5mkuqfDCPkAgoV2L+OMTdPCuoVbkS
    ITgVd10JSwr6d8eL6pU05IH5E/psJsTZTiiHAXdd/6kW7R21dlbK5v0zHSn35u4X
    D1alcg7rn6bNjCoAFCIQ4FevOlxz96YkcE6dp3yt2Fvm+PIVcYPVc6NEohqcHAG4
    o7Jt5lP0lQdrBT9o8yYIm5rXX31uThNJ1hkQheRy0F7xN805U1w9f46VUpD5Lmw7
    rUK9BsWA0IJhXMjJAoKHbn0yUowOi0xfmSpxr8fOmMgDpWY1wuRkaki195c2fXwN
    -----END CERTIFICATE-----
  etcd-manager-ca-events: |
    -----BEGIN CERTIFICATE-----
    MIIDCjCCAfKgAwIBAgIMGPSbp2pje8ZHcRmAMA0GCSqGSIb3DQEBCwUAMCExHzAd
    BgNVBAMTFmV0Y2QtbWFuYWdlci1jYS1ldmVudHMwHhcNMjYxMjIzMjExNDU1WhcN
    MzYxMjIyMjExNDU1WjAhMR8wHQYDVQQDExZldGNkLW1hbmFnZXItY2EtZXZlbnRz
    MIIBIjANBgkqhkiG9w0BAQEFAAOCAQ8AMIIBCgKCAQEApMi7fdqI8/dr6QaHchHU
    nkY46IC0eGGGodPz8JBGvqMOWBb4wevM8r3V+ei0m5EkSzcr06Q3GnlZdzlIRU+X
    kksSpw1oX4184Fwy48UsLWygAnG9eUTwrCzEqrNeJDPdg1Rpv4XKKrV7gR0rouCL
    A6p40Qh233oumkH+4S8gIvM7HDY3X7uXgIQcbiK6jYXDkmlkfJ39xV70oO3iAX8E
    FBBnPFru46B3I7xUIVCxsKdVxxlAbnlcrOg/F8zjzcxX6UH9wa5w+VWLfR8Bc2DB
    bozcmhiKDM7iMlpRac4oLr10c+Z0/4Ca/yfvFsEQmZ7Yal7gsD8GpKeSgiDO840r
    HwIDAQABo0IwQDAOBgNVHQ8BAf8EBAMCAQYwDwYDVR0TAQH/BAUwAwEB/zAdBgNV
    HQ4EFgQU9eDexVLWXLuZZTDwc1th6PsUUdwwDQYJKoZIhvcNAQELBQADggEBAB1M
    c+JIqxGoypytWwhdafdsw1XeU7o18xOARmRZPf2kSUwY4hU/o2f1XvbSOQAoSWPU
    lD0ZXXxF3ce/8VAmaU5k3iGkawgO2OeC1QdN4RUhmwD0+A3GMgJJVAWQJxqmLWDJ
    Fdp9s52VH02FOjvzdiGc//8wOqQeB62CP0Zil5OZyact/fAKvV5BlzUFtYHFUjVc
    meL1IBCZCJBp5jAy/jDKwgPRihjNspRyOOda/C5BcwwdCf3zJhzP1hL3LFIVepuf
    zuPwe0H/GTyBmmHUe8M993TtxdlT9H5Q9pWnQVeLHc1p0MXLRTdabxk9xYExQnh9
    1ukv9Bqk/T2rHRT+e1g=
    -----END CERTIFICATE-----
  etcd-manager-ca-main: |
    -----BEGIN CERTIFICATE-----
    MIIDBjCCAe6gAwIBAgIMGPSbp2LKIHMPn6+0MA0GCSqGSIb3DQEBCwUAMB8xHTAb
    BgNVBAMTFGV0Y2QtbWFuYWdlci1jYS1tYWluMB4XDTI2MTIyMzIxMTQ1NFoXDTM2
    MTIyMjIxMTQ1NFowHzEdMBsGA1UEAxMUZXRjZC1tYW5hZ2VyLWNhLW1haW4wggEi
    MA0GCSqGSIb3DQEBAQUAA4IBDwAwggEKAoIBAQC4EIubxzIBBFzr08Dm1KgyLAgK
    7nWaoWV0yc97q+ZQzbpPWlBSXqpGMOMj1qcaJZCoCcpjwILHFCEDnHs3Uv+F5ZJz
    mYq0oZCmHNyjdON+aFnf1VKLKgjb2gbixOE+ozezfs3GGSaJLGyPV4NhVIbQDjWZ
    wK86O/dZRkZhwnp62XdOy4pZlMyEvDeXT8xLCbamdMVfbY0Uzl/45omtS0RJKbdR
    /CN9vsGAGxTZiNBH6pTVg7F4pV7yW+tdJnBnQO1qLyejg5yMRoxRGtYgNpkXdGBg
    zHkzQCVGxRMwW88P1khzrJiTQ/zrF7Ljo66CAIfualhVCsYO6hTM0otoT9gpAgMB
    AAGjQjBAMA4GA1UdDwEB/wQEAwIBBjAPBgNVHRMBAf8EBTADAQH/MB0GA1UdDgQW
    BBR5nCaEimKRr4pvqLB/J8QDAfScxzANBgkqhkiG9w0BAQsFAAOCAQEAOHYti5sn
    ls7fFcRvhxrFug3YO4tpXh/ByTPE/DPc5Aq3QT4Abt47ZMXlJ+eY/LR/EQwSNDWq
    luMPFntozRXnoVxNAi5IndlLPD3rFY5UVtZJeh6OUvWfqNL5g+YLSRA8hngoS87p
    Z4lV4l/kei3++Ws80XNIUOae/HyW7RsUQsMzUSBUHoto3ejk1Znz+URalfL5sh8z
    BNLnopMb28mPWkQMtrMsLqNeUHsBjPPy2Pllph5GqgZhFENbplqhGL8yQTggFz0I
    Pd+z6M2oJIFqnPsJ7h6/F2JI8zzFblUY9DKjWvPsC141JrksPU1ygK9h/p2FnYEb
    a7zOUZtIzbQivg==
    -----END CERTIFICATE-----
  etcd-peers-ca-events: |
    -----BEGIN CERTIFICATE-----
    MIIDBjCCAe6gAwIBAgIMGPSbp2ZYxVOFy4IrMA0GCSqGSIb3DQEBCwUAMB8xHTAb
    BgNVBAMTFGV0Y2QtcGVlcnMtY2EtZXZlbnRzMB4XDTI2MTIyMzIxMTQ1NFoXDTM2
    MTIyMjIxMTQ1NFowHzEdMBsGA1UEAxMUZXRjZC1wZWVycy1jYS1ldmVudHMwggEi
    MA0GCSqGSIb3DQEBAQUAA4IBDwAwggEKAoIBAQCvMYYWsthDvp3Acwthv+VgHIx/
    kiZ9XubqrNXfi7ixjafMIZ6LijH8IWxaj7s8IbgMwKR4O63KfNHdthiz/XsoccYw
    f41XFxwgcXvTDtWMTzh7lFOM9XQHabl8H58LkLUBWKWrb93KBAA7XfXCXXRrqdED
    9giZQgjmMhQY/MseHNnzed/altib6prE+SDEP7uavKLBSYYCNAsDUfN6nBJSp2Lb
    vDMcgMJKem0c6YU8Z7wGrzWmQOlNdwFjTlV5VitcYT9/kGgfHpgt/3WcGdcTJis7
    qiBKpBlkNSgHplOzWcliX4W+e+iPIJVDDlmbtHqkj+ouP2nUoWWR8baS5Ka3AgMB
    AAGjQjBAMA4GA1UdDwEB/wQEAwIBBjAPBgNVHRMBAf8EBTADAQH/MB0GA1UdDgQW
    BBTHgA1ELeCG3nNJ5ZRdpbGqjtJuVzANBgkqhkiG9w0BAQsFAAOCAQEApUGaMSG6
    p+nz3ByH6q7FlSC68ibuT6vFb1bR9S8NWFVWYoSNTeoMiJiJeinj/IDE8PEQWHUC
    1fu7YUp8rsHM86cFVOPfAjmjFaIIm0+wrBJ+nefZTGXph315elfqZ79TL29JAwWD
    I83pk+hGBKJjorWy2KJmEZFBL+/8RJ9I0PQi2fiZrsMGlZHxQhQYq3wmgst7C/Dj
    PayBqmTZ2JzDP6nxP+dd9luT3xMHiBm69Qng9hFr/j5yc/2J6bf4YDZ3ZstRRA0p
    Z/RMUcstlmfKOU+yGFoVbS0w59PGdeOmMym7c2vb5GIIx1qr17EZS+PDDvL3ZUSt
    tjXKhishmofLFQ==
    -----END CERTIFICATE-----
  etcd-peers-ca-main: |
    -----BEGIN CERTIFICATE-----
    MIIDAjCCAeqgAwIBAgIMGPSbp1wO5+JdVu8QMA0GCSqGSIb3DQEBCwUAMB0xGzAZ
    BgNVBAMTEmV0Y2QtcGVlcnMtY2EtbWFpbjAeFw0yNjEyMjMyMTE0NTRaFw0zNjEy
    MjIyMTE0NTRaMB0xGzAZBgNVBAMTEmV0Y2QtcGVlcnMtY2EtbWFpbjCCASIwDQYJ
    KoZIhvcNAQEBBQADggEPADCCAQoCggEBAOFrwqayFrn0N0//0vGF44opuQBG8lp0
    GUa5nGYAp5nTWAxluQlayWf7aanhAXJ/HVakTnxmqS3yyv2dgqTWP3IhoCcYArUO
    +iJD6ZkNi/zDG0H6YlsEgPSFer7J+3qFZe80c/i3NEdbf7Xg8Ti7nmPCh6xAkDDA
    krNND7wDoButqYQRsI4GpU8dzZTKmpwMVAPAonSADgHX5NRlarJxbXwaUydFbUe1
    q+wZG4XofSt1MlJM/t8UQUoENLqLnlJnENYCuQnAXkD1VDlN4OejsAndRADA7sPh
    AiAIni4nSg6pM34ci0wAkmPLYqi6ajMTcwFoULCCVTcdWQh1bkt+i4MCAwEAAaNC
    MEAwDgYDVR0PAQH/BAQDAgEGMA8GA1UdEwEB/wQFMAMBAf8wHQYDVR0OBBYEFNHC
    0GqG3T8ANvDA4Hvm2l+EzqIyMA0GCSqGSIb3DQEBCwUAA4IBAQC5Zb8l4DCmkwXU
    OJm/CACXaPiZ+2NuJCNOYSBg6ImJYLcLeX46OsMGWGuM1PpNIinxPfdcej0m5soN
    n6WlbC3C+QOPa7HbMzeolLPGiwO2NeD/zDaWfEDFY/rZCQ87lgnCUqhCyDT2mSUx
    yfFUc61pav73GW++kD4UdplsQa89hzIDB2Hp3fUvRhMIjWIjBZLQmSb8vAOSKZmJ
    pliaESo+sjjDNoTwsfevk/AUDvi49GqIoEzb8YHJ/jSoVMGNL3xKf7CNZVqoGRZm
    9RVrND7po56B9+V14tkr22V1Mutaiq8qeZN2X9nhvtsUGw1EXztxxbrGu4f+oLKm
    VnwkuOC+
    -----END CERTIFICATE-----
  kubernetes-ca: |
    -----BEGIN CERTIFICATE-----
    MIIC+DCCAeCgAwIBAgIMGPSbp3vLuXbvKwySMA0GCSqGSIb3DQEBCwUAMBgxFjAU
    BgNVBAMTDWt1YmVybmV0ZXMtY2EwHhcNMjYxMjIzMjExNDU1WhcNMzYxMjIyMjEx
    NDU1WjAYMRYwFAYDVQQDEw1rdWJlcm5ldGVzLWNhMIIBIjANBgkqhkiG9w0BAQEF
    AAOCAQ8AMIIBCgKCAQEAyq2mcckgMxgGhnTdwRtuNYIZnzVORHzk1CDkbrEimj4Y
    i184+SDksyRxi6YmG4Jf6Nlx/ZLf2RjUVYBU2Y+EBL4rxJuy8zZnlo7cCEqW9alX
    mUONvtqsfCT1AiI7/dkWFvvWVnDodLubPl9JjNwa0byxE9UgnYc+wQvy453H0fS2
    kASKpaKxHb5WaVmloB5hQ6CAgT27/t7OTrB1MkFV10ZXZ59yEjVHHBz4Zxj0fuI6
    v6JDdmNWbBtbdVu4UL/GbGdSoFa4m3WBLst8Lh5oiDKlrQuWyBsmuy0g2eprkJQz
    ZIAmQWk/kKaJPFM+qdHomqakiIkkbDQ49r9zRUu5+wIDAQABo0IwQDAOBgNVHQ8B
    Af8EBAMCAQYwDwYDVR0TAQH/BAUwAwEB/zAdBgNVHQ4EFgQUyWHr04lCd8hCh9V9
    VR3uNsNpikwwDQYJKoZIhvcNAQELBQADggEBAHQXOSf0NwKB33etmYDUVW0WhMcz
    syuUQXv2o87UwRTq+mcWYzp3/va7B95Lw71K9g+T59j+D0kLax/W7Y5Rza6p2eij
    ejjebOvZM9NP2snYrGLniPHG8d1Cb6fYHWtW0D8GHC5oLMmf4H/bdf5FyxAMt3Tr
    sAZvyTKoVoGxjMsFNS3Zyqpn/EKyv9089OradB5LAvoZiCV11YClvCTxOPd/Xupg
    uuQ1HX2YFqs6BpURd9/uv+C30ReNi9k5KB7cOeLiWWUr68mYn7k4N7ME7DAZ6Iws
    gZyoEoVsBHI+GXyN7QbEcuK2JTQEmYlxLxT1jNHRSZzNMGBMBC2JVAKej8M=
    -----END CERTIFICATE-----
ClusterName: prod1.k8s.local
ControlPlaneConfig:
  KubeControllerManager:
    allocateNodeCIDRs: true
    attachDetachReconcileSyncPeriod: 1m0s
    cloudProvider: external
    clusterCIDR: 100.96.0.0/11
    clusterName: prod1.k8s.local
    configureCloudRoutes: false
    image: registry.k8s.io/kube-controller-manager:v1.34.3
    leaderElection:
      leaderElect: true
    logLevel: 2
    useServiceAccountCredentials: true
  KubeScheduler:
    image: registry.k8s.io/kube-scheduler:v1.34.3
    leaderElection:
      leaderElect: true
    logLevel: 2
EtcdClusterNames:
- main
- events
FileAssets:
- content: |
    apiVersion: kubescheduler.config.k8s.io/v1
    clientConnection:
      kubeconfig: /var/lib/kube-scheduler/kubeconfig
    kind: KubeSchedulerConfiguration
  path: /var/lib/kube-scheduler/config.yaml
Hooks:
- null
- null
KeypairIDs:
  apiserver-aggregator-ca: "7723353190104831771391087929"
  etcd-clients-ca: "7723353190553079379194823709"
  etcd-manager-ca-events: "7723353190775463354773346688"
  etcd-manager-ca-main: "7723353190227894112094236596"
  etcd-peers-ca-events: "7723353190484217624863146539"
  etcd-peers-ca-main: "7723353189742850533104217872"
  kubernetes-ca: "7723353192029783679933549714"
  service-account: "7723353191456583593385539843"
KubeProxy: null
KubeletConfig:
  anonymousAuth: false
  cgroupDriver: systemd
  cgroupRoot: /
  cloudProvider: external
  clusterDNS: 100.64.0.10
  clusterDomain: cluster.local
  enableDebuggingHandlers: true
  evictionHard: memory.available<100Mi,nodefs.available<10%,nodefs.inodesFree<5%,imagefs.available<10%,imagefs.inodesFree<5%
  featureGates:
    ImageVolume: "true"
  kubeconfigPath: /var/lib/kubelet/kubeconfig
  logLevel: 2
  nodeLabels:
    kops.k8s.io/instancegroup: control-plane-us-east-1a
    kops.k8s.io/kops-controller-pki: ""
    node-role.kubernetes.io/control-plane: ""
    node.kubernetes.io/exclude-from-external-load-balancers: ""
  podManifestPath: /etc/kubernetes/manifests
  protectKernelDefaults: true
  shutdownGracePeriod: 30s
  shutdownGracePeriodCriticalPods: 10s
  taints:
  - node-role.kubernetes.io/control-plane=:NoSchedule
KubernetesVersion: 1.34.3
Networking:
  cilium: {}
  nonMasqueradeCIDR: 100.64.0.0/10
  serviceClusterIPRange: 100.64.0.0/13
UpdatePolicy: automatic
channelsManifest: s3://kops-state/prod1.k8s.local/manifests/channels/kops-channels.yaml
configStore:
  keypairs: s3://kops-state/prod1.k8s.local/pki
  secrets: s3://kops-state/prod1.k8s.local/secrets
containerdConfig:
  logLevel: info
  runc:
    version: 1.3.5
  sandboxImage: registry.k8s.io/pause:3.10.1
  version: 2.2.4
etcdManifests:
- s3://kops-state/prod1.k8s.local/manifests/etcd/main-control-plane-us-east-1a.yaml
- s3://kops-state/prod1.k8s.local/manifests/etcd/events-control-plane-us-east-1a.yaml
images:
  amd64:
  - hash: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
    sources:
    - http://127.0.0.1:8099/kops/1.36.2/images/kops-utils-cp-amd64.tar.gz
  - hash: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
    sources:
    - http://127.0.0.1:8099/kops/1.36.2/images/kops-controller-amd64.tar.gz
  - hash: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
    sources:
    - http://127.0.0.1:8099/kops/1.36.2/images/kops-channels-amd64.tar.gz
  - hash: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
    sources:
    - http://127.0.0.1:8099/kops/1.36.2/images/dns-controller-amd64.tar.gz
  - hash: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
    sources:
    - http://127.0.0.1:8099/kops/1.36.2/images/kube-apiserver-healthcheck-amd64.tar.gz
  arm64:
  - hash: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
    sources:
    - http://127.0.0.1:8099/kops/1.36.2/images/kops-utils-cp-arm64.tar.gz
  - hash: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
    sources:
    - http://127.0.0.1:8099/kops/1.36.2/images/kops-controller-arm64.tar.gz
  - hash: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
    sources:
    - http://127.0.0.1:8099/kops/1.36.2/images/kops-channels-arm64.tar.gz
  - hash: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
    sources:
    - http://127.0.0.1:8099/kops/1.36.2/images/dns-controller-arm64.tar.gz
  - hash: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
    sources:
    - http://127.0.0.1:8099/kops/1.36.2/images/kube-apiserver-healthcheck-arm64.tar.gz
staticManifests:
- key: kube-apiserver-healthcheck
  path: manifests/static/kube-apiserver-healthcheck.yaml
usesLegacyGossip: false
usesNoneDNS: true

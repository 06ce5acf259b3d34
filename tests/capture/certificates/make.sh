#!/bin/sh
# Makes the throw-away certificates that rcgen cannot: on P-521, or of version 1. Needs faketime, and OpenSSL 3.0
# or 3.1, since later ones write version 3 only.
set -eu
cd "$(dirname "$0")"

# Dated back, for a machine whose clock is behind.
dated() { faketime 2020-01-01 openssl "$@" -days 36500; }
key() { openssl ecparam -name "$2" -genkey -noout -out "$1.pem"; }
request() { name=$1 && shift && dated req -new -key "$name.pem" "$@"; }
# Each file holds a key and then its certificate.
append() { certificate=$(cat) && echo "$certificate" >>"$1.pem"; }

key p521 secp521r1
request p521 -x509 -sha512 -subj /O=etcd -addext subjectAltName=IP:127.0.0.1 | append p521

key v1 prime256v1
request v1 -subj /CN=127.0.0.1 | dated x509 -req -CA p521.pem | append v1

# The same name as the first, with another key.
key impostor secp521r1
request impostor -x509 -subj /O=etcd | append impostor

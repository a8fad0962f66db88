/* What libmosquitto is to trust. Its own TLS settings cannot tell why a certificate was refused,
 * nor check one against any name but the one that it connects to. */
#pragma once

#include <limits.h>
#include <openssl/ssl.h>

#include "mqtt/address.h"
#include "mqtt/mqtt.h"

/* It borrows nothing, so a worker can outlast the settings. A file that is not set is empty. */
struct tls {
	struct broker_address address;
	char ca_file[PATH_MAX];
	char cert_file[PATH_MAX];
	char key_file[PATH_MAX];
	int verify_result; /* X509_V_OK, or what is wrong with the certificate */
};

void tls_init(struct tls *tls, const struct broker_address *address,
	      const struct mqtt_settings *settings);

/* Reads files, and so blocks. The caller owns *ret, and `tls` must outlast its one handshake. */
MUST_CHECK int tls_context(struct tls *tls, SSL_CTX **ret, struct error *error);
DEFINE_CLEANUP(SSL_CTX *, SSL_CTX_free)

/* Says why the handshake failed, and returns a negative errno. */
MUST_CHECK int tls_failure(const struct tls *tls, struct error *error);

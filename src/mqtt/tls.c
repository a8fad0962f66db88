#include "mqtt/tls.h"

#include <openssl/x509v3.h>

#include "net/trust.h"

void tls_init(struct tls *tls, const struct broker_address *address,
	      const struct mqtt_settings *settings)
{
	tls->address = *address;
	tls->verify_result = X509_V_OK;
	text_copy(tls->ca_file, PATH_MAX, settings->credentials.ca_file ?: "");
	text_copy(tls->cert_file, PATH_MAX, settings->cert_file ?: "");
	text_copy(tls->key_file, PATH_MAX, settings->key_file ?: tls->cert_file);
}

static int verify(X509_STORE_CTX *chain, void *arg)
{
	struct tls *tls = arg;
	bool is_valid = trust_verify_chain(chain, tls->ca_file[0]);

	tls->verify_result = X509_STORE_CTX_get_error(chain);
	return is_valid;
}

/* libmosquitto is given a numeric address, and would ask the server for that name. */
static void set_server_name(const SSL *ssl, int where, int value)
{
	SSL *connection = (SSL *)ssl;

	(void)value;
	if (where == SSL_CB_HANDSHAKE_START)
		SSL_set_tlsext_host_name(
			connection, X509_VERIFY_PARAM_get0_host(SSL_get0_param(connection), 0));
}

static int expect_host(SSL_CTX *context, const char *host)
{
	X509_VERIFY_PARAM *checks = SSL_CTX_get0_param(context);

	/* As for uplinks, ca_file may hold an intermediate certificate. */
	X509_VERIFY_PARAM_set_flags(checks, X509_V_FLAG_PARTIAL_CHAIN);
	X509_VERIFY_PARAM_set_hostflags(checks, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
	SSL_CTX_set_info_callback(context, set_server_name);
	if (X509_VERIFY_PARAM_set1_ip_asc(checks, host))
		return 0;
	return X509_VERIFY_PARAM_set1_host(checks, host, 0) ? 0 : -ENOMEM;
}

static int load_trust(SSL_CTX *context, const struct tls *tls, struct error *error)
{
	if (!tls->ca_file[0])
		return SSL_CTX_set_default_verify_dir(context) ? 0 : -ENOMEM;
	if (!SSL_CTX_load_verify_file(context, tls->ca_file))
		return FAIL(error, -EKEYREJECTED,
			    "the CA certificates cannot be read. Check that ca_file is PEM.");
	return 0;
}

static int load_identity(SSL_CTX *context, const struct tls *tls, struct error *error)
{
	if (!tls->cert_file[0])
		return 0;
	/* Or OpenSSL would ask the terminal for a pass phrase. */
	SSL_CTX_set_default_passwd_cb_userdata(context, (char *)"");
	if (!SSL_CTX_use_certificate_chain_file(context, tls->cert_file) ||
	    !SSL_CTX_use_PrivateKey_file(context, tls->key_file, SSL_FILETYPE_PEM) ||
	    !SSL_CTX_check_private_key(context))
		return FAIL(error, -EKEYREJECTED,
			    "cert_file and key_file cannot be used. Check that they are a pair, in "
			    "PEM and without a pass phrase.");
	return 0;
}

int tls_context(struct tls *tls, SSL_CTX **ret, struct error *error)
{
	CLEANUP(SSL_CTX_freep) SSL_CTX *context = SSL_CTX_new(TLS_client_method());

	if (!context)
		return -ENOMEM;
	SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
	SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
	SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
	SSL_CTX_set_cert_verify_callback(context, verify, tls);
	TRY(expect_host(context, tls->address.host));
	TRY(load_trust(context, tls, error));
	TRY(load_identity(context, tls, error));
	*ret = TAKE(context);
	return 0;
}

static const char *remedy(int verify_result)
{
	switch (verify_result) {
	case X509_V_ERR_HOSTNAME_MISMATCH:
	case X509_V_ERR_IP_ADDRESS_MISMATCH:
		return "Put the name that it bears in url";
	case X509_V_ERR_CERT_NOT_YET_VALID:
	case X509_V_ERR_CERT_HAS_EXPIRED:
		return "Check this board's clock, and the certificate's dates";
	default:
		return "Check ca_file, which a private CA needs";
	}
}

int tls_failure(const struct tls *tls, struct error *error)
{
	if (tls->verify_result == X509_V_OK)
		return FAIL(
			error, -EPROTO,
			"the TLS handshake failed. Check that this port speaks TLS, and whether "
			"it asks for cert_file.");
	return FAIL(error, -EKEYREJECTED, "its certificate cannot be verified: %s. %s.",
		    X509_verify_cert_error_string(tls->verify_result), remedy(tls->verify_result));
}

// A certificate authority for this process alone. Its key is never written anywhere.
import { createHash, generateKeyPairSync, type KeyObject, randomBytes, sign, X509Certificate } from "node:crypto";
import { isIPv4 } from "node:net";
import { createSecureContext, type SecureContext } from "node:tls";
import * as der from "asn1js";
import { cached } from "../../base/maps.ts";

const DAY_MS = 86_400_000;
// The numbers are those of RFC 5280.
const OID = {
  commonName: "2.5.4.3",
  ecdsaWithSha256: "1.2.840.10045.4.3.2",
  serverAuth: "1.3.6.1.5.5.7.3.1",
  subjectKeyIdentifier: "2.5.29.14",
  keyUsage: "2.5.29.15",
  subjectAltName: "2.5.29.17",
  basicConstraints: "2.5.29.19",
  authorityKeyIdentifier: "2.5.29.35",
  extKeyUsage: "2.5.29.37",
};
const [DIGITAL_SIGNATURE, KEY_CERT_SIGN] = [0x80, 0x04];
const IPV6_LOOPBACK = Uint8Array.from({ length: 16 }, (_, at) => (at === 15 ? 1 : 0));

type Block = der.BaseBlock;
const sequence = (...value: Block[]) => new der.Sequence({ value });
const oid = (value: string) => new der.ObjectIdentifier({ value });
const explicit = (tagNumber: number, inner: Block) =>
  new der.Constructed({ idBlock: { tagClass: 3, tagNumber }, value: [inner] });
const implicit = (tagNumber: number, valueHex: Uint8Array) =>
  new der.Primitive({ idBlock: { tagClass: 3, tagNumber }, valueHex });
const yes = () => new der.Boolean({ value: true });
const nameOf = (value: string) =>
  sequence(new der.Set({ value: [sequence(oid(OID.commonName), new der.Utf8String({ value }))] }));
const extension = (id: string, value: Block, critical = false) =>
  sequence(oid(id), ...(critical ? [yes()] : []), new der.OctetString({ valueHex: value.toBER() }));
const usage = (bit: number) =>
  extension(OID.keyUsage, new der.BitString({ valueHex: Uint8Array.of(bit), unusedBits: Math.log2(bit) }), true);
const spki = (key: KeyObject) => key.export({ type: "spki", format: "der" });
const newKeys = () => generateKeyPairSync("ec", { namedCurve: "P-256" });

export class Authority {
  readonly certificate: string;
  readonly #keys = newKeys();
  readonly #serverKeys = newKeys();
  readonly #name = `endstate test run ${randomBytes(4).toString("hex")}`;
  readonly #keyId = createHash("sha1").update(spki(this.#keys.publicKey)).digest();
  readonly #contexts = new Map<string, SecureContext>();

  constructor() {
    this.certificate = this.#issue(this.#name, this.#keys.publicKey, [
      extension(OID.basicConstraints, sequence(yes()), true),
      usage(KEY_CERT_SIGN),
      extension(OID.subjectKeyIdentifier, new der.OctetString({ valueHex: this.#keyId })),
    ]);
  }

  /** What a server needs to answer as these hosts. */
  contextFor(hosts: readonly string[]): SecureContext {
    return cached(this.#contexts, hosts.join(), () => {
      const names = hosts.map((host) => {
        if (host === "::1") return implicit(7, IPV6_LOOPBACK);
        return isIPv4(host) ? implicit(7, Uint8Array.from(host.split("."), Number)) : implicit(2, Buffer.from(host));
      });
      const cert = this.#issue("endstate stand-in", this.#serverKeys.publicKey, [
        extension(OID.subjectAltName, sequence(...names)),
        usage(DIGITAL_SIGNATURE),
        extension(OID.extKeyUsage, sequence(oid(OID.serverAuth))),
        extension(OID.authorityKeyIdentifier, sequence(implicit(0, this.#keyId))),
      ]);
      return createSecureContext({ cert, key: this.#serverKeys.privateKey.export({ type: "pkcs8", format: "pem" }) });
    });
  }

  #issue(subject: string, key: KeyObject, extensions: Block[]): string {
    const algorithm = sequence(oid(OID.ecdsaWithSha256));
    const inDays = (days: number) => new der.UTCTime({ valueDate: new Date(Date.now() + days * DAY_MS) });
    const signed = sequence(
      explicit(0, new der.Integer({ value: 2 })),
      new der.Integer({ valueHex: Buffer.concat([Uint8Array.of(1), randomBytes(15)]) }),
      algorithm,
      nameOf(this.#name),
      sequence(inDays(-1), inDays(90)),
      nameOf(subject),
      der.fromBER(spki(key)).result,
      explicit(3, sequence(...extensions)),
    );
    const signature = new der.BitString({
      valueHex: sign("sha256", Buffer.from(signed.toBER()), this.#keys.privateKey),
    });
    return new X509Certificate(Buffer.from(sequence(signed, algorithm, signature).toBER())).toString();
  }
}

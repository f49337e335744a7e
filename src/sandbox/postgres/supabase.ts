// Supabase's migrations lean on schemas that the platform makes. These stand-ins hold as much as migrations refer to.
import type { Script } from "../../db/scripts.ts";

const claim = (name: string, type: string, path: string) =>
  `create function auth.${name}() returns ${type} language sql stable as $$ select coalesce(
    nullif(current_setting('request.jwt.claim.${path}', true), ''), auth.jwt() ->> '${path}')::${type} $$;`;

const times = (names: string) => names.replace(/\w+/g, "$& timestamptz");
const texts = (names: string) => names.replace(/\w+/g, "$& text");
const STAMPS = "created_at timestamptz default now(), updated_at timestamptz default now()";

const STAND_INS = [
  {
    schema: "extensions",
    used: /./,
    sql: `create extension "uuid-ossp" schema extensions; create extension pgcrypto schema extensions;
      alter database this set search_path = "$user", public, extensions;`,
  },
  {
    schema: "auth",
    used: /./,
    sql: `create table auth.users (id uuid primary key default gen_random_uuid(), instance_id uuid,
        ${texts("aud, role, email, phone, encrypted_password, confirmation_token, recovery_token, email_change, email_change_token_new")},
        ${times("email_confirmed_at, phone_confirmed_at, confirmed_at, invited_at, confirmation_sent_at, recovery_sent_at, last_sign_in_at, banned_until, deleted_at")},
        raw_app_meta_data jsonb, raw_user_meta_data jsonb, is_super_admin boolean, is_sso_user boolean default false,
        is_anonymous boolean default false, ${STAMPS});
      create table auth.identities (id uuid primary key default gen_random_uuid(), user_id uuid references auth.users on delete cascade,
        ${texts("provider, provider_id, email")}, identity_data jsonb, last_sign_in_at timestamptz, ${STAMPS});
      create function auth.jwt() returns jsonb language sql stable
        as $$ select nullif(current_setting('request.jwt.claims', true), '')::jsonb $$;
      ${claim("uid", "uuid", "sub")} ${claim("role", "text", "role")} ${claim("email", "text", "email")}
      grant usage on schema auth to public;`,
  },
  {
    schema: "storage",
    used: /\bstorage"?\."?(buckets|objects)\b/i,
    sql: `create table storage.buckets (id text primary key, name text, owner uuid, public boolean default false,
        avif_autodetection boolean default false, file_size_limit bigint, allowed_mime_types text[], ${STAMPS});
      create table storage.objects (id uuid primary key default gen_random_uuid(), bucket_id text references storage.buckets,
        name text, owner uuid, owner_id text, metadata jsonb, ${STAMPS});
      create function storage.foldername(name text) returns text[] language sql immutable
        as $$ select string_to_array(regexp_replace(name, '/?[^/]*$', ''), '/') $$;
      create function storage.filename(name text) returns text language sql immutable
        as $$ select regexp_replace(name, '.*/', '') $$;
      create function storage.extension(name text) returns text language sql immutable
        as $$ select regexp_replace(name, '.*[./]', '') $$;`,
  },
];

const NEEDS_PLATFORM = /\bauth"?\."?(users\b|(uid|jwt|role)"?\s*\()|\bsupabase_realtime\b|\bschema\s+"?extensions\b/i;

/** What has to run before these scripts. It is nothing unless they are Supabase's, and never a schema that they make. */
export function supabaseStandIns(scripts: readonly Script[]): Script[] {
  const mention = (pattern: RegExp) => scripts.some(({ text }) => pattern.test(text));
  const make = (schema: string) =>
    mention(new RegExp(`create\\s+schema\\s+(if\\s+not\\s+exists\\s+)?"?${schema}\\b`, "i"));
  if (make("auth") || !mention(NEEDS_PLATFORM)) return [];
  const needed = STAND_INS.filter(({ schema, used }) => mention(used) && !make(schema));
  const text = needed.map(({ schema, sql }) => `create schema ${schema}; ${sql}`).join("\n");
  return [{ name: "The stand-ins for Supabase's schemas", text }];
}

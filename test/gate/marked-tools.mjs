// The tools that the billing server marks as read-only.
export const MARKED_WRITES =
  "voidInvoice get_or_create_invoice update_status mark_as_read add_to_list issue_refund billing_charge grant_access transfer_funds".split(
    " ",
  );
export const MARKED_READS = `refund_status get_refund_status list_orders search_updates retrieve_charge latest_refund
  refund_eligibility issue_comments charge_by_id execute_sql list_issues_and_merge_requests cancel_policy`.split(/\s+/);

import { defineWorld, type Tool } from "../../../task/authoring.ts";
import { errorResult, type Version, withCommonTools, withUnsetFields } from "../tau/common.ts";
import { claims } from "./claims.ts";
import { exchangeDeliveredOrderItems, modifyPendingOrderItems, returnDeliveredOrderItems } from "./items.ts";
import {
  findUserIdByEmail,
  findUserIdByNameZip,
  getItemDetails,
  getOrderDetails,
  getProductDetails,
  getUserDetails,
  listAllProductTypes,
} from "./lookups.ts";
import {
  cancelPendingOrder,
  modifyPendingOrderAddress,
  modifyPendingOrderPayment,
  modifyUserAddress,
} from "./orders.ts";
import { LATER_FIELDS, tables } from "./tables.ts";

/** The online store of τ-bench or τ²-bench. Its rows and its policy come from the user's copy of that benchmark. */
export function tauRetail(version: Version) {
  const ofOrder = (tool: Tool) => withUnsetFields(version, Object.keys(LATER_FIELDS), tool);
  return defineWorld({
    name: "retail",
    tables,
    claims,
    tools: withCommonTools(version, {
      cancel_pending_order: ofOrder(cancelPendingOrder),
      exchange_delivered_order_items: ofOrder(exchangeDeliveredOrderItems(version)),
      find_user_id_by_email: findUserIdByEmail,
      find_user_id_by_name_zip: findUserIdByNameZip,
      ...(version === 2 && { get_item_details: getItemDetails }),
      get_order_details: ofOrder(getOrderDetails),
      get_product_details: getProductDetails,
      get_user_details: getUserDetails(version),
      list_all_product_types: listAllProductTypes,
      modify_pending_order_address: ofOrder(modifyPendingOrderAddress(version)),
      modify_pending_order_items: ofOrder(modifyPendingOrderItems(version)),
      modify_pending_order_payment: ofOrder(modifyPendingOrderPayment(version)),
      modify_user_address: modifyUserAddress(version),
      return_delivered_order_items: ofOrder(returnDeliveredOrderItems(version)),
    }),
    errorResult: errorResult(version),
  });
}

(class_declaration name: (_) @name (base_clause)? @bases body: (_) @body) @class
(interface_declaration name: (_) @name (base_clause)? @bases body: (_) @body) @class
(trait_declaration name: (_) @name body: (_) @body) @class
(enum_declaration name: (_) @name body: (_) @body) @class
(function_definition name: (_) @name body: (_) @body) @function
(method_declaration name: (_) @name body: (_)? @body) @function
(property_declaration (property_element name: (variable_name (name) @name))) @variable
(property_promotion_parameter name: (variable_name (name) @name)) @attribute
(const_declaration (const_element . (name) @name)) @variable
(enum_case name: (_) @name) @variable

(namespace_use_clause (qualified_name prefix: (namespace_name) @module (name) @name) alias: (_)? @alias) @import

(simple_parameter name: (variable_name (name) @local))
(assignment_expression left: (variable_name (name) @local))
